/* A thread that waits once at the system seam, below the lock. */
#ifndef TESTS_SLEEPER_H
#define TESTS_SLEEPER_H

#include "base/arithmetic.h"
#include "os/os.h"
#include "tasks.h"
#include "timing.h"

/* The table's size, as these tests build it. */
#define SLOTS 4

struct sleeper {
    struct os_queue queue;
    bool at_front;
    pthread_t thread;
    enum os_wait_result result;
    int finished;
};

/* How many sleepers have come as far as the system's own wait. Counted in queue.c. */
extern int sleepers_arrived;

/* If set, runs in each sleeper just before its first such wait. */
extern void (*on_arrival)(void);

static inline struct os_queue new_queue(bool shared)
{
    const struct os_queue queue = {.word = shared_memory(sizeof(uint32_t)), .shared = shared};
    return queue;
}

static inline void *run_sleeper(void *argument)
{
    struct sleeper *self = argument;
    self->result = spk_os_wait(self->queue, 0, self->at_front, NEVER);
    POST(self->finished, 1);
    return NULL;
}

/* Returns once it is in the queue. */
static inline struct sleeper *start_sleeper_with(void *(*run)(void *), struct os_queue queue,
                                                 bool at_front)
{
    struct sleeper *sleeper = shared_memory(sizeof *sleeper);
    const int before = PEEK(sleepers_arrived);

    sleeper->queue = queue;
    sleeper->at_front = at_front;
    sleeper->thread = start_thread(run, sleeper);
    AWAIT(PEEK(sleepers_arrived) > before);
    return sleeper;
}

static inline struct sleeper *start_sleeper(struct os_queue queue)
{
    return start_sleeper_with(run_sleeper, queue, false);
}

static inline void check_ends(struct sleeper *sleeper, enum os_wait_result result)
{
    AWAIT(PEEK(sleeper->finished));
    join_thread(sleeper->thread);
    CHECK_EQUAL(sleeper->result, result);
}

static inline void check_next_woken(struct sleeper *sleeper)
{
    CHECK(!PEEK(sleeper->finished));
    spk_os_wake(sleeper->queue, false);
    check_ends(sleeper, OS_WOKEN);
}

#endif
