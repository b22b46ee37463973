/*
 * Threads, CPUs and time. Each thread has its own clock and runs ahead freely until it touches
 * something shared; then it first lets every thread with an earlier clock catch up.
 */
#ifndef MODEL_SCHEDULER_H
#define MODEL_SCHEDULER_H

#include "fiber.h"

#include <stdbool.h>
#include <stdint.h>

#define MOST_THREADS 1024

struct thread {
    uint64_t now;
    uint64_t slice_end;
    uint64_t running_since;
    uint64_t overlap; /* time spent on stores that a real CPU would have buffered */
    unsigned id;
    unsigned cpu; /* while it has none, the one that it last had */
    unsigned core;
    unsigned place; /* in the event queue */
    bool asleep;
    struct thread *next_ready;
    struct fiber fiber;
};

/* NULL outside scheduler_run(). */
extern struct thread *self;

/* Runs `count` threads, none of which may return, until the time `end`. */
void scheduler_run(unsigned count, void (*body)(void), uint64_t end);

/* Computes for this long, or for longer on a shared core or if preempted. */
void compute(uint64_t nanoseconds);

/* Returns once everything that happens before the caller's clock has happened. */
void catch_up(void);

/* Each waits for the deadline or rouse(), the first on its CPU and the second off it. */
void stall_until(uint64_t deadline);
void sleep_until(uint64_t deadline);
void rouse(struct thread *thread);

/* If any thread is waiting for a CPU, goes behind them all. Call catch_up() first. */
void yield_cpu(void);

struct thread *thread_on(unsigned cpu);

/* From one seeded sequence: below `limit`, or 0 if that is 0. */
uint64_t random_below(uint64_t limit);

#endif
