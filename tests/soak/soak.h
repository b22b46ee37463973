/*
 * The soak runs in epochs. Each forks a few processes, whose threads go through rounds of locking
 * while each main thread makes mischief. A round ends with every lock idle and every thread at a
 * barrier, so later traffic cannot hide a lost wake-up. An epoch ends with a check of the counts.
 */
#ifndef TESTS_SOAK_H
#define TESTS_SOAK_H

#include "draw.h"
#include "subject.h"
#include "timing.h"

#define PROCESSES      3
#define THREADS        4 /* in each */
#define LOCKS          2 /* of each kind: shared by all, and private to a process */
#define HANG_SECONDS   60
#define OWN_CACHE_LINE __attribute__((aligned(128)))

struct guarded {
    subject_t lock;
    volatile uint64_t count;
} OWN_CACHE_LINE;

/* Read far more often than written. */
struct ledger {
    spinpark_rwlock_t lock;
    volatile uint64_t count;
} OWN_CACHE_LINE;

/* Lends a few permits, for which the other threads wait on a condition. */
struct pool {
    spinpark_t lock;
    spinpark_cond_t returned;
    int lent;
    uint64_t count;
} OWN_CACHE_LINE;

/* The preloaded soak leaves these out, as it stands for a program that has only spinlocks. */
struct primitives {
    struct ledger ledger;
    struct pool pool;
};

/* Whoever takes locks. Its turns change only under a lock, so they are exact even if it dies. */
struct actor {
    uint64_t random;
    uint64_t turns;
} OWN_CACHE_LINE;

struct process {
    struct actor workers[THREADS];
    struct actor main;
    struct actor victim;
    pthread_t threads[THREADS];
    int rounds_done;
    uint64_t private_count; /* these three are set as it ends */
    uint64_t mischiefs;
    spinpark_stats_t stats;
};

/* In shared memory. */
struct epoch {
    struct guarded shared_locks[LOCKS];
    struct primitives shared_primitives;
    struct process processes[PROCESSES];
    pthread_barrier_t round_end;
    uint64_t seed;
    int rounds;
    bool rescue; /* if not, whatever may rely on the rescue is left out */
};

extern struct epoch *epoch;
extern struct guarded private_locks[LOCKS];
extern struct primitives private_primitives;

/* The caller holds the lock. */
static inline void count_turn(struct actor *actor, struct guarded *guarded)
{
    guarded->count++;
    actor->turns++;
}

static inline void delay(uint32_t iterations)
{
    for (volatile uint32_t left = iterations; left > 0; left--)
        continue;
}

#ifdef SUBJECT_PRELOADED
#define HAS_PRIMITIVES 0
#else
#define HAS_PRIMITIVES 1
#endif

void prepare_primitives(struct primitives *primitives, unsigned sharing);
void use_ledger(struct actor *self, struct ledger *ledger, uint32_t hold, uint64_t sleep);
void use_pool(struct actor *self, struct pool *pool, uint32_t hold, uint64_t sleep);
void disturb_primitives(struct actor *self);

/* Checks that they are idle, and returns the turns that they counted. */
uint64_t finish_primitives(struct primitives *primitives);

void *run_process(void *process);
void prepare_mischief(void);
void make_mischief(struct process *process);
void check_mischief(void);

#endif
