/* A thread or process that takes a lock once, while the test watches it and gets in its way. */
#ifndef TESTS_WAITER_H
#define TESTS_WAITER_H

#include "subject.h"
#include "timing.h"

#include <fcntl.h>

enum place {
    IN_THREAD,
    IN_PROCESS
};

struct waiter {
    subject_t *lock;
    int (*acquire)(subject_t *lock);
    pthread_t thread;
    pid_t process; /* 0 for a thread */
    uint64_t parks_before;
    uint64_t started_at;
    uint64_t waited;
    uint64_t cpu_time;
    int result;
    int started;
    int finished;         /* set before it releases the lock */
    int parks_in_process; /* copied from the counters of a process */
};

static inline void *run_waiter(void *argument)
{
    struct waiter *self = argument;
    const uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    self->started_at = now_ns();
    POST(self->started, 1);
    errno = EDOM;
    self->result = self->acquire(self->lock);
    CHECK_EQUAL(errno, EDOM);
    self->waited = now_ns() - self->started_at;
    self->cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    POST(self->finished, 1);
    if (self->result == 0)
        release(self->lock);
    return NULL;
}

static inline void *run_waiter_and_publish_parks(void *argument)
{
    struct waiter *self = argument;
    const uint64_t before = counters().parks;
    const pthread_t thread = start_thread(run_waiter, self);

    for (const pid_t parent = getppid(); !PEEK(self->finished); sleep_ns(US(200))) {
        POST(self->parks_in_process, (int)(counters().parks - before));
        CHECK_EQUAL(getppid(), parent);
    }
    return join_thread(thread);
}

static inline struct waiter *start_waiter_with(int (*acquire)(subject_t *), subject_t *lock,
                                               enum place place)
{
    struct waiter *waiter = shared_memory(sizeof *waiter);
    waiter->lock = lock;
    waiter->acquire = acquire;
    waiter->parks_before = counters().parks;
    if (place == IN_THREAD)
        waiter->thread = start_thread(run_waiter, waiter);
    else
        waiter->process = start_process(run_waiter_and_publish_parks, waiter);
    AWAIT(PEEK(waiter->started));
    return waiter;
}

static inline struct waiter *start_waiter(subject_t *lock, enum place place)
{
    return start_waiter_with(SUBJECT(lock), lock, place);
}

/* For a thread, this includes the parks of the process's other threads since it started. */
static inline int parks_of(const struct waiter *waiter)
{
    return waiter->process ? PEEK(waiter->parks_in_process)
                           : (int)(counters().parks - waiter->parks_before);
}

static inline struct waiter *park_waiter(subject_t *lock, enum place place)
{
    struct waiter *waiter = start_waiter(lock, place);
    AWAIT(parks_of(waiter) > 0);
    CHECK(!PEEK(waiter->finished));
    return waiter;
}

/* Outlasts a waiter's first, timed sleep, so that with the rescue off only a wake-up can help. */
static inline void let_sleep_deepen(void)
{
    sleep_ns(MS(25));
}

/* For a process that must be killed in its sleep. Without /proc it can only be given time. */
static inline void await_sleep(pid_t process)
{
    char text[256];

    let_sleep_deepen();
    (void)snprintf(text, sizeof text, "/proc/%d/stat", (int)process);
    const int file = open(text, O_RDONLY);
    if (file < 0)
        return;
    memset(text, 0, sizeof text);
    AWAIT(pread(file, text, sizeof text - 1, 0) > 0 && strstr(text, ") S "));
    CHECK_EQUAL(close(file), 0);
}

/* Lets a waiter run only while the holder sleeps, so that it cannot slip in by luck. */
static inline void deny_luck(void)
{
#ifdef __linux__
    const struct sched_param parameters = {.sched_priority = 0};
    confine_to_one_cpu();
    (void)pthread_setschedparam(pthread_self(), SCHED_BATCH, &parameters);
#endif
}

/* Returns what its attempt returned. The waiter's figures stay readable. */
static inline int finish_waiter(struct waiter *waiter)
{
    AWAIT(PEEK(waiter->finished));
    if (waiter->process)
        join_process(waiter->process);
    else
        join_thread(waiter->thread);
    return waiter->result;
}

struct sleepers {
    struct waiter *each[4];
};

/* Several waiters, all in their deepest sleep. */
static inline struct sleepers park_sleepers(subject_t *lock, enum place place)
{
    struct sleepers sleepers;
    for (size_t i = 0; i < COUNT_OF(sleepers.each); i++)
        sleepers.each[i] = park_waiter(lock, place);
    let_sleep_deepen();
    return sleepers;
}

static inline void finish_sleepers(struct sleepers sleepers)
{
    for (size_t i = 0; i < COUNT_OF(sleepers.each); i++)
        CHECK_EQUAL(finish_waiter(sleepers.each[i]), 0);
}

/* The caller holds the lock, which the waiter must not have had, and now must get. */
static inline void hand_over(subject_t *lock, struct waiter *waiter)
{
    CHECK(!PEEK(waiter->finished));
    release(lock);
    CHECK_EQUAL(finish_waiter(waiter), 0);
}

#endif
