/*
 * The soak runs in epochs. Each forks a few processes, whose threads go through rounds of locking
 * while each main thread makes mischief. A round ends with every lock idle and every thread at a
 * barrier, so later traffic cannot hide a lost wake-up. An epoch ends with a check of the counts.
 */
#ifndef TESTS_SOAK_H
#define TESTS_SOAK_H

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
    struct process processes[PROCESSES];
    pthread_barrier_t round_end;
    uint64_t seed;
    int rounds;
    bool rescue; /* if not, whatever may rely on the rescue is left out */
};

extern struct epoch *epoch;
extern struct guarded private_locks[LOCKS];

/* A seeded number below `bound`. */
static inline uint32_t draw(uint64_t *random, uint32_t bound)
{
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*random >> 32) * bound >> 32);
}

/* The caller holds the lock. */
static inline void count_turn(struct actor *actor, struct guarded *guarded)
{
    guarded->count++;
    actor->turns++;
}

void *run_process(void *process);
void prepare_mischief(void);
void make_mischief(struct process *process);
void check_mischief(void);

#endif
