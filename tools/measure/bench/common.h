/* What the driver and a round both need: the clock, the unit of work, and how a round ends. */
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H

#include <err.h>
#include <stdint.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define EXIT_USAGE 2
/* This lock cannot run this cell, or the cell needs a privilege. The round prints why. */
#define EXIT_SKIP 77

/* What a round prints, on one line and in this order. */
enum metric {
    RATE,        /* operations per second */
    CPU,         /* CPU nanoseconds per operation */
    LEAST_SHARE, /* the least-served worker's operations, over the mean */
    MEMORY,      /* KiB of writable memory that loading and using the lock's library added */
    MEDIAN_WAIT, /* the waits are in nanoseconds, and come from timed rounds only */
    P999_WAIT,
    WORST_WAIT,
    METRICS
};

static inline uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0, 0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static inline uint64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static inline void nap(uint64_t nanoseconds)
{
    const struct timespec span = {(time_t)(nanoseconds / 1000000000U),
                                  (long)(nanoseconds % 1000000000U)};
    nanosleep(&span, NULL);
}

/* A chain of multiplications. Unlike a wait on the clock, it stands still while preempted. */
static inline uint64_t work(uint64_t value, uint64_t steps)
{
    for (; steps > 0; steps--) {
        value = value * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(value));
    }
    return value;
}

static inline uint64_t steps_per_microsecond(void)
{
    const uint64_t steps = 100000;
    uint64_t fastest = UINT64_MAX;
    for (int trial = 0; trial < 100; trial++) {
        const uint64_t start = now();
        work(start, steps);
        const uint64_t took = now() - start;
        if (took < fastest)
            fastest = took;
    }
    return steps * 1000 / fastest;
}

#endif
