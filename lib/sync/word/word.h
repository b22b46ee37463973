/*
 * The lock word as the algorithm sees it. native.h, foreign.h and ldcw.h each define `word_t`,
 * include this file, and implement it in one encoding.
 *
 * Where the CPU has one, a lock that nobody waits for is released by a compare-and-swap that is not
 * locked. No preemption can split that instruction, but a write from another CPU can fall between
 * its load and its store, and is then wiped. So the waiter that sets PARKED watches over it: its
 * first sleep has a timeout, far longer than a CPU can buffer a store, and then it looks again.
 */
#ifndef SPK_WORD_H
#define SPK_WORD_H

#include "arch.h"
#include "base/compiler.h"
#include "os/os.h"
#include "wait/handoffs.h"
#include "wait/spinners.h"
#include "wait/wait.h"

/*
 * Waiters set flags on a held lock, and every release clears them. A missing PARKED can lose a
 * wake-up. Any other missing flag, and any flag that is set needlessly, costs only a little time.
 */
enum {
    FLAG_PARKED = 1 << 0,  /* the release must see to it that a sleeper is woken... */
    FLAG_FRONT = 1 << 1,   /* ...at once, and if possible one that was woken before */
    FLAG_HANDOFF = 1 << 2, /* the release must keep the lock for a starving waiter */
    ALL_FLAGS = (1 << 3) - 1,

    /* These two describe the holder. It sets them as it takes the lock, so they are never stale. */
    FLAG_COUNTED = 1 << 3, /* it won as a spinner. The table still counts it until it releases. */
    FLAG_READER = 1 << 10  /* it is a reader passing through an rwlock's mutex, not a writer */
};

enum {
    WORD_HELD = 1 << 4,
    WORD_HANDOFF_PENDING = 1 << 5, /* not held, but newcomers must leave it to a starving waiter */
    WORD_UNFLAGGABLE = 1 << 6      /* held and cannot be flagged, so waiters must poll */
};

/* One reading of the word. */
struct word_snapshot {
    uint32_t bits;  /* in the encoding's own terms; what a sleeper expects its queue's word to be */
    unsigned state; /* flags and WORD_ states */
};

enum quick_release {
    QUICK_RELEASED,
    QUICK_DECLINED, /* there are waiters */
    QUICK_RACED     /* the same, and their latest change to the word may have been undone */
};

#ifndef SPINPARK_READ_FIRST
#define SPINPARK_READ_FIRST ARCH_READS_FIRST
#endif

/* Without compare-and-swap the count of spinners is approximate, so they cannot owe a wake-up. */
#ifdef ARCH_ONLY_LOADS_AND_CLEARS
#define WORD_HAS_CAS false
#else
#define WORD_HAS_CAS true
#endif

#ifndef ARCH_HAS_PREFETCH
#define arch_prefetch_for_write(cell) ((void)(cell))
#endif

#if defined(ARCH_HAS_UNLOCKED_CAS) && !defined(WORD_HAS_UNTIMED_SLEEPERS)
#define RELEASE_CAN_WIPE true
#else
#define RELEASE_CAN_WIPE  false
#define arch_cas_unlocked arch_cas_release
#endif

/* Whether the word keeps FLAG_COUNTED until the release, and this library is sure to make that
 * release. glibc's own unlock would not take the holder out of the count. */
#if defined(ARCH_ONLY_LOADS_AND_CLEARS) || defined(WORD_HAS_UNTIMED_SLEEPERS)
#define WORD_KEEPS_COUNTED false
#else
#define WORD_KEEPS_COUNTED true
#endif

#define WORD_SHOWS_HANDOFF true /* foreign.h says otherwise */

/* The thread that holds the lock, if the encoding records it. */
#ifndef word_holder
#define word_holder(word) 0
#endif

static inline struct word_snapshot word_read(const word_t *word);

/* The first attempt: one atomic, which fails on a held lock and on a pending handoff. */
static inline bool word_take_free(word_t *word);

/* The same, for a waiter that has just seen the lock released. */
#ifndef WORD_REMEMBERS_COLLISIONS
#define word_take_after_collision(word, seen) word_take_free(word)
#endif

/*
 * Each of these three fails, and does nothing, if it would change a word that is no longer as seen.
 * Setting PARKED also stamps the word, so that a sleeper can tell one hold from the next.
 * `spinners` is seen.bits, less the taker if the word counted it as a spinner. So one atomic both
 * takes the lock and leaves the count.
 */
static inline bool word_take(word_t *word, struct word_snapshot seen, uint32_t spinners,
                             unsigned flags, uint64_t now);
static inline bool word_set_flags(word_t *word, struct word_snapshot *seen, unsigned flags,
                                  uint64_t now);
static inline bool word_clear_flags(word_t *word, struct word_snapshot seen);

/* The cheapest release, for a lock that nobody waits for. */
static inline enum quick_release word_release_quickly(word_t *word);

/* Releases atomically. Returns the flags that it cleared, with PARKED if a wake-up is owed. */
static inline unsigned word_release(word_t *word, struct word_snapshot seen, bool raced);

/* For how long the handoff has been pending, by the word; or NEVER if it does not say. */
static inline uint64_t word_handoff_age(const word_t *word, struct word_snapshot seen,
                                        uint64_t now);

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen);

/* Where the lock's spinners are counted (wait/spinners.h), which may be the word itself. */
static inline volatile uint32_t *word_spinners(word_t *word, struct word_snapshot seen);

#endif
