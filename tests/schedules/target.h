/* The code under test. Each explorer program links one encoding of the lock word. */
#ifndef SCHEDULES_TARGET_H
#define SCHEDULES_TARGET_H

#include "call.h"
#include "protocol.h"

enum lock_kind {
    PRIVATE = 1 << 0,
    SHARED = 1 << 1,
    PRELOADED = 1 << 2,
    NATIVE = PRIVATE | SHARED,
    ANY_KIND = NATIVE | PRELOADED
};

/* What the rules need to know of an action. */
enum trait {
    TRIES = 1 << 0,
    TIMED = 1 << 1,     /* until CLOCK_DEADLINE */
    IMPATIENT = 1 << 2, /* timed, and given no time */
    WIPES = 1 << 3,     /* libc's spinlock, which wakes nobody */
    READS = 1 << 4,
    WAITS = 1 << 5, /* on the condition variable */
    TAKES_TOKEN = 1 << 6,
    DESTROYS = 1 << 7
};

/* What a letter of a script does: it acquires and, if that returns 0, releases. */
struct action {
    char letter;
    unsigned traits;
    call_function *acquire;
    call_function *release;
};

extern const unsigned target_kinds;
extern const unsigned target_word_size; /* of the mutex with which every lock begins */
extern const struct protocol *const target_protocol;
extern const struct action target_actions[]; /* ends with a letter of 0 */

void target_init(void *lock, enum lock_kind kind);

/* Whether this is a hint that changes only how long something takes. */
bool target_ignores_writes(uintptr_t address);

/* The shipped word_read(), reduced to what the rules ask. */
enum {
    LOCK_HELD = 1 << 0,
    LOCK_HANDOFF_PENDING = 1 << 1,
    LOCK_HAS_SLEEPERS = 1 << 2
};
unsigned target_lock_state(const void *lock);

#ifdef SPK_WORD_H
const unsigned target_word_size = sizeof(word_t);

unsigned target_lock_state(const void *lock)
{
    const unsigned state = word_read((const word_t *)lock).state;
    return (state & WORD_HELD ? LOCK_HELD : 0) |
           (state & WORD_HANDOFF_PENDING ? LOCK_HANDOFF_PENDING : 0) |
           (state & FLAG_PARKED ? LOCK_HAS_SLEEPERS : 0);
}
#endif

#endif
