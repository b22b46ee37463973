/*
 * The lock under test: spinpark_t, or with -DSUBJECT_PRELOADED a pthread_spinlock_t in a program
 * that is not linked with spinpark and finds its counters and settings through dlsym().
 */
#ifndef TESTS_SUBJECT_H
#define TESTS_SUBJECT_H

#include "spinpark.h"
#include "tasks.h"

#include <stdbool.h>
#include <string.h>

#ifdef SUBJECT_PRELOADED
#include <dlfcn.h>

typedef pthread_spinlock_t subject_t;
#define SUBJECT(operation) pthread_spin_##operation
#define SUBJECT_PRIVATE    PTHREAD_PROCESS_PRIVATE
#define SUBJECT_SHARED     PTHREAD_PROCESS_SHARED
#define SPINPARK(name)     (__extension__(__typeof__(&spinpark_##name)) preloaded("spinpark_" #name))

static inline void *preloaded(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    CHECK(symbol && "the preload is in use");
    return symbol;
}
#else
typedef spinpark_t subject_t;
#define SUBJECT(operation) spinpark_##operation
#define SUBJECT_PRIVATE    0
#define SUBJECT_SHARED     SPINPARK_SHARED
#define SPINPARK(name)     spinpark_##name
#endif

/* PA-RISC, the only CPU with a larger lock, has no atomic that can count. */
#define COUNTERS_ARE_EXACT (sizeof(spinpark_t) == 4)

/* In shared memory even if private, so that any test can hand it to a child. */
static inline subject_t *new_lock(int sharing)
{
    subject_t *lock = shared_memory(sizeof *lock);
    CHECK_EQUAL(SUBJECT(init)(lock, sharing), 0);
    return lock;
}

static inline void take(subject_t *lock)
{
    CHECK_EQUAL(SUBJECT(lock)(lock), 0);
}

static inline void release(subject_t *lock)
{
    CHECK_EQUAL(SUBJECT(unlock)(lock), 0);
}

static inline subject_t *new_held_lock(int sharing)
{
    subject_t *lock = new_lock(sharing);
    take(lock);
    return lock;
}

/* So many locks, at uneven addresses, that some share a slot in any of the library's tables. */
#define ENOUGH_TO_COLLIDE 80

static inline subject_t *new_held_lock_among_many(size_t index)
{
    subject_t *lock = (subject_t *)shared_memory(4096) + index * index % 67;
    CHECK_EQUAL(SUBJECT(init)(lock, SUBJECT_PRIVATE), 0);
    take(lock);
    return lock;
}

static inline spinpark_stats_t counters(void)
{
    spinpark_stats_t stats;
    CHECK_EQUAL(SPINPARK(stats)(&stats, sizeof stats), 0);
    return stats;
}

static inline void set(const char *name, const char *value)
{
    CHECK_EQUAL(SPINPARK(set)(name, value), 0);
}

/* From here on, a lost wake-up is a hang. */
static inline void turn_rescue_off(void)
{
    set("SPINPARK_RESCUE_AFTER", "never");
}

/* The lock is free, and once what waiters left behind has been used up, costs nothing extra. */
static inline void check_idle(subject_t *lock)
{
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(SUBJECT(trylock)(lock), 0);
        release(lock);
    }
    const spinpark_stats_t before = counters();
    for (int i = 0; i < 100; i++) {
        take(lock);
        release(lock);
    }
    CHECK_EQUAL(counters().contended, before.contended);
    CHECK_EQUAL(counters().wakes, before.wakes);
}

#endif
