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
    struct cell cell;
    struct peer peer;
    uint64_t steps_per_microsecond;
    bool timed;
    struct slot *slots;
    struct worker *workers;
    volatile enum stage stage;
    volatile unsigned phase;
    ISOLATED pthread_barrier_t gate;
};

/* library.c: a peer's module, libspinpark, or its preload. */
struct peer load_lock(const char *path);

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
