/*
 * A process may hold several copies of the library: one linked into the program, say, and another
 * that a plugin loads. They export nothing to each other, and yet may work on the same locks. So
 * they use one `struct common`. A change to its layout or its meaning needs a new NOTE_TYPE.
 */
#ifndef SPK_COPIES_H
#define SPK_COPIES_H

#include "base/compiler.h"
#include "base/shard.h"
#include "cell.h"

#define READER_ROWS        256
#define READER_HASH_BITS   11
#define ROW_NOTES          14
#define SPINNERS_HASH_BITS 8
#define HANDOFF_HASH_BITS  8
#define AUDIT_HASH_BITS    7
#define STREAK_HASH_BITS   6
#define REST_HASH_BITS     5
#define CENSUS_HASH_BITS   7
#define MOST_PROBES        64
#define MOST_PASSES        512
#define ANY_PROCESS        UINT32_MAX

/* See sync/reader_table.h. */
struct reader_row {
    volatile uintptr_t slots[SHARD_BYTES / sizeof(uintptr_t)]; /* a lock's address, or 0 */
    volatile uint32_t notes[ROW_NOTES]; /* a hash of a thread and a lock, and a depth; or 0 */
    volatile uint32_t other_holds;      /* for which there was no room */
    volatile uint32_t inherited_holds;  /* the same, from before a fork */
};

/* See sync/audit.h. */
struct audit {
    volatile uintptr_t lock;
    volatile uint32_t additions;   /* to the list; only its changing matters */
    volatile uint32_t handed_over; /* releases by threads that had no note of a hold */
};

/* See wait/streaks.h. Times are in a stamp's ticks. */
struct streak {
    volatile uintptr_t lock;
    volatile uint32_t began;
    volatile uint32_t latest;
};

/* See wait/rests.h. Times are in a stamp's ticks. */
struct rest {
    volatile uintptr_t lock;
    volatile uintptr_t wait; /* the address only names the writer */
    volatile uint32_t waits_since;
    volatile uint32_t ends_after; /* of that wait */
};

/* See sync/table_spinners.h. */
struct spinners_entry {
    volatile uint32_t spinners;
    volatile uint32_t overflow; /* counts the wake-ups on its queue */
    char padding[SHARD_BYTES - 2 * sizeof(uint32_t)];
};

/* See wait/handoffs.h. */
struct handoff {
    volatile uintptr_t pending;
    volatile uintptr_t requested; /* by a thread of this process, which is still waiting */
    volatile uintptr_t met;       /* a lock on which a try has met a handoff made elsewhere */
    volatile uint32_t began;      /* in a stamp's ticks */
    volatile uint32_t lasts;
};

struct common {
    struct reader_row rows[READER_ROWS];
    struct spinners_entry spinners[1 << SPINNERS_HASH_BITS];
    struct handoff handoffs[1 << HANDOFF_HASH_BITS];
    struct audit audits[1 << AUDIT_HASH_BITS];
    volatile uintptr_t passes[MOST_PASSES]; /* the list that all audits share */
    struct streak streaks[1 << STREAK_HASH_BITS];
    struct rest rests[1 << REST_HASH_BITS];
    volatile uint32_t probes[MOST_PROBES];     /* see sync/eviction.h */
    struct cell census[1 << CENSUS_HASH_BITS]; /* see sync/cond_forks.h */
    /* Rows are dealt in turn, so that few threads share one, and a writer has few to search. */
    volatile uint32_t row_by_hash[1 << READER_HASH_BITS];
    volatile uint32_t rows_dealt;
    volatile uint32_t forks;     /* that led to this process */
    volatile uint32_t ancestors; /* a bit for each one's generation (sync/cond_forks.h) */
    volatile uint32_t lineage;   /* a child's `ancestors`, until one copy's handler has set it */
    volatile uint32_t forking;   /* during a fork, the parent's process id or ANY_PROCESS */
    volatile uint32_t is_common; /* or else no copy could offer one, and this is a copy's own */
    volatile uint32_t has_rival; /* another copy is known to have had a table of its own */
};

/* Each copy has this pointer, which begins at data of its own. */
extern INTERNAL struct common *volatile spk_common;

/* Settles spk_common. Only the first call does anything, and it may wait for the dynamic linker. */
void spk_meet_other_copies(void);

/* For a copy that finds a lock's readers in a table, and has no common one. Its lender came later
 * and could not see this copy. */
void spk_look_for_lender(void);

typedef void copy_visitor(struct common *volatile *its_common);

/*
 * Visits every copy, this one included. Returns whether this one is sure to stay loaded, and to be
 * found by every other. Where copies cannot be found, it visits none and returns false.
 */
bool spk_os_visit_copies(copy_visitor *visit);

#endif
