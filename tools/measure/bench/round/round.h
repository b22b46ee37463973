/* One round: one lock under one load, in a process of its own. */
#ifndef BENCH_ROUND_H
#define BENCH_ROUND_H

#include "cell.h"
#include "common.h"
#include "histogram.h"
#include "peers/peer.h"

#include <pthread.h>
#include <sys/types.h>

/* Two cache lines, because CPUs fetch them in pairs. */
#define ISOLATED __attribute__((aligned(128)))

/* Every lock lies alike: on one line with a counter, and more guarded data on the next. */
struct ISOLATED slot {
    unsigned char lock[LOCK_BYTES];
    volatile uint64_t count[2]; /* the second is on the next line, for APART */
    volatile uint64_t payload;
    volatile uint64_t released_at;
};

struct ISOLATED worker {
    volatile uint64_t operations;
    volatile uint64_t writes;        /* with a reader-writer lock */
    volatile uint64_t waiting_since; /* 0 when not waiting */
    struct histogram waits;
    struct round *round;
    unsigned index;
    pid_t process;
    clockid_t cpu_clock;
};

enum stage {
    WARMING,
    MEASURING,
    OVER
};

/* Shared by the workers, whether threads or processes. */
struct round {
    struct ISOLATED {
        unsigned char bytes[LOCK_BYTES];
    } conds[LARGEST_RING];
    struct cell cell;
    struct peer peer;
    struct peer_cond cond; /* zeroed if the library has none, like the next */
    struct peer_rwlock rwlock;
    uint64_t steps_per_microsecond;
    bool timed;
    struct slot *slots;
    struct worker *workers;
    volatile enum stage stage;
    volatile unsigned phase;
    pthread_barrier_t gate; /* idle once the round has begun */
};

/* A span with its work counted out in steps. */
struct task {
    uint64_t steps, sleep;
};

static inline struct task task_for(const struct round *round, struct span span)
{
    if (span.asleep)
        return (struct task){.sleep = span.nanoseconds};
    return (struct task){.steps = span.nanoseconds * round->steps_per_microsecond / 1000};
}

static inline uint64_t perform(struct task task, uint64_t value)
{
    if (__builtin_expect(task.sleep != 0, 0))
        nap(task.sleep);
    return work(value, task.steps);
}

/* library.c: a peer's module, libspinpark, or one of its preloads. */
void load_library(struct round *round, const char *path);

/* readers.c and signals.c: the loops of those cells. Each returns when the round is over. */
void read_and_write(struct worker *self);
void wait_and_signal(struct worker *self);

/* worker.c: returns with every worker on its way to the gate. */
void start_workers(struct round *round);

/* conditions.c: the circumstances that a cell's options ask for. */
void confine_before_loading(const struct cell *cell);
void confine_after_loading(const struct cell *cell);
void start_hogs(void);
void end_hogs(void);
void lose_waiters(struct round *round);
void pin_worker(unsigned index);
void unpin_worker(void);
bool take_real_time_priority(int priority);
void die_with_parent(void);
__attribute__((noreturn)) void skip(const char *reason);

#endif
