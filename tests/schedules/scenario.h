#ifndef SCHEDULES_SCENARIO_H
#define SCHEDULES_SCENARIO_H

#include "target.h"

/* What may befall a thread, besides being preempted. A scenario bounds their total. */
enum disturbance {
    EARLY_TIMEOUT = 1 << 0, /* a timer fires while other threads could still run */
    SPURIOUS_WAKE = 1 << 1,
    TIME_JUMP = 1 << 2, /* a clock reading comes much later, or at a timed lock's deadline */
    REFUSAL = 1 << 3,   /* of a wait */
    DEATH = 1 << 4,     /* of a waiter */
    SLEEPS = EARLY_TIMEOUT | SPURIOUS_WAKE,
    TIMES = EARLY_TIMEOUT | TIME_JUMP,
    ANY = SLEEPS | TIME_JUMP | REFUSAL /* that needs no rescue */
};

enum option {
    STARVING = 1 << 0,       /* every waiter may ask for a handoff at once */
    ATOMIC_RELEASE = 1 << 1, /* the process starts without unlocked releases */
    RESCUE = 1 << 2,         /* the safety timeout is on, for the cases that may rely on it */
    SLEEPS_ONLY = 1 << 3,    /* SPINPARK_PARK=sleep */
    NO_PARKING = 1 << 4,     /* SPINPARK_PARK=never */
    MISALIGNED = 1 << 5,
    BUFFERED = 1 << 6, /* every release is atomic, and a store may stay buffered for ever */
    ALONE = 1 << 7,    /* a wait begins with a brief poll, and a pause without a slot */
    TWO_SLOTS = 1 << 8,
    OPEN_TABLE = 1 << 9, /* readers have overlapped before, so they begin in slots */
    FORKED = 1 << 10, /* the condition variable counts a spinning waiter that fork() left behind */
    UNSEEN = 1 << 11, /* and its generation is the child's own, so that waiter stays counted */
    STALE_SLOT = 1 << 19, /* an earlier lock at this address was abandoned with a hold in a slot */

    /* Memory is weakly ordered (views.h), and a schedule may have one reordering, or two. */
    WEAK = 1 << 20,
    WEAKER = 2 << 20
};

/* Recognised at the seams, so that the lock can be retuned without touching them. */
#define PATHS(ROW)                                                                                 \
    ROW(SPIN_WON, "a spin that wins")                                                              \
    ROW(SPIN_SPENT, "a spin that runs out")                                                        \
    ROW(PARKED, "a park")                                                                          \
    ROW(WOKEN, "a wake-up")                                                                        \
    ROW(WOKEN_AT_FRONT, "a wake-up at the front")                                                  \
    ROW(UNLOCKED_RELEASE, "an unlocked release")                                                   \
    ROW(FLAG_WIPED, "a flag wiped by a store")                                                     \
    ROW(RACE_TIMED_OUT, "a watcher's first sleep that ends a race")                                \
    ROW(STORE_OUTWAITED, "a sleep that outlasts a buffered store")                                 \
    ROW(HANDOFF, "a handoff")                                                                      \
    ROW(HANDOFF_TIMED_OUT, "a sleep on a pending handoff that expires")                            \
    ROW(BUSY, "a failed trylock")                                                                  \
    ROW(GAVE_UP, "a timed lock that expires")                                                      \
    ROW(SLEPT, "a timed sleep")                                                                    \
    ROW(DELEGATED, "a sleep that relies on a spinner")                                             \
    ROW(COLLIDED, "a collision in a table")                                                        \
    ROW(RESCUED, "a rescue")                                                                       \
    ROW(DIED, "a waiter's death")                                                                  \
    ROW(WOKEN_TOGETHER, "a wake-up for several sleepers")                                          \
    ROW(WAITED_OUT, "a timed wait that nothing should end")                                        \
    ROW(DESTROY_WAITED, "a destroy that waits for a waiter")                                       \
    ROW(READ_TOGETHER, "two readers inside")                                                       \
    ROW(READ_IN_SLOT, "a reader in a slot")                                                        \
    ROW(READ_THROUGH_MUTEX, "a reader that queues for the mutex")                                  \
    ROW(GATHERED, "a hold moved from a slot to the count")                                         \
    ROW(DRAIN_PARKED, "a writer that parks for readers")                                           \
    ROW(STEPPED_BACK, "a writer that steps back")                                                  \
    ROW(EVICTED_WRITER, "an evicted writer")

#define PATH_NUMBER(name, text) PATH_NUMBER_##name,
#define PATH_BIT(name, text)    name = 1 << PATH_NUMBER_##name,
enum {
    PATHS(PATH_NUMBER) PATH_COUNT
};
enum path {
    PATHS(PATH_BIT) NO_PATH = 0
};

#define UNBOUNDED 15

/*
 * A script has a word for each thread and a letter for each turn with the lock:
 *
 *   L  lock       D  timed lock             F  libc's lock       +  turns unlocked releases on
 *   T  trylock    Z  timed lock of no time  X  libc's trylock    -  turns them off
 *
 * R is the lock of version 1.0, and I unlocks with pthread_spin_init(). Small letters use the
 * second lock. Threads after "/" use a second mapping, and those after "|" are also in a second
 * process. The protocols in the subdirectories have letters of their own.
 */
struct scenario {
    const char *name;
    unsigned kinds;
    const char *script;
    unsigned polls; /* in a spin of the full budget */
    unsigned options;
    unsigned preemptions;
    unsigned disturbances;
    unsigned disturbed_by;
    unsigned reaches; /* paths that some schedule must take */
};

extern const struct scenario scenarios[]; /* ends with a null name */

#endif
