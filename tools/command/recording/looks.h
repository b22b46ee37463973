/*
 * Finds out what holders do during long holds. The command looks at threads that may be holding a
 * lock. When one releases it, the recorder announces the hold with its stack, and the looks that
 * fell within it are counted there.
 */
#ifndef SPK_COMMAND_LOOKS_H
#define SPK_COMMAND_LOOKS_H

#include "profile/format/recording.h"

#include <sys/types.h>

#define UNKNOWN_CALL (-100)

struct look {
    pid_t thread; /* 0 if it could not be looked at */
    enum activity activity;
    int64_t call; /* if it was asleep */
    uint64_t began;
    uint64_t ended;
    uint64_t waited_for_cpu; /* in its life so far */
    pid_t joins;             /* or 0 */
};

/* Remembers the look too. */
struct look look_at(pid_t thread);

/*
 * For a lock that does not say who holds it. The likely holders are those that have lately held or
 * awaited one of its kind, less the waiters that were noted since the last call.
 */
void note_waiter(enum lock_kind kind, pid_t thread);
void look_at_likely_holders(enum lock_kind kind);

/* Counts the looks for each hold that has been announced since the last call. */
void count_looks(struct recording *recording);

#endif
