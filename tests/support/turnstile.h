/* Threads or processes that wait on a condition variable until each has a ticket. */
#ifndef TESTS_TURNSTILE_H
#define TESTS_TURNSTILE_H

#include "waiter.h"

#define MOST_PASSENGERS 64

struct turnstile {
    spinpark_t lock;
    spinpark_cond_t own_cond;
    spinpark_cond_t *cond;
    int (*wait)(spinpark_cond_t *cond, spinpark_t *lock);
    int tickets;
    int arrived;
    int passed;
    volatile int is_inside; /* somebody has the lock */
    int started;
    int joined;
    struct {
        pthread_t thread;
        pid_t process; /* 0 for a thread */
    } passengers[MOST_PASSENGERS];
};

static inline struct turnstile *new_turnstile(unsigned sharing)
{
    struct turnstile *turnstile = shared_memory(sizeof *turnstile);

    CHECK_EQUAL(spinpark_init(&turnstile->lock, sharing), 0);
    CHECK_EQUAL(spinpark_cond_init(&turnstile->own_cond, sharing), 0);
    turnstile->cond = &turnstile->own_cond;
    turnstile->wait = spinpark_cond_wait;
    return turnstile;
}

static inline void *run_passenger(void *argument)
{
    struct turnstile *turnstile = argument;

    take(&turnstile->lock);
    POST(turnstile->arrived, turnstile->arrived + 1);
    while (turnstile->tickets == 0) {
        errno = EDOM;
        const int result = turnstile->wait(turnstile->cond, &turnstile->lock);
        CHECK_EQUAL(errno, EDOM);
        CHECK(result == 0 || (result == ETIMEDOUT && turnstile->wait != spinpark_cond_wait));
        CHECK(spinpark_is_locked(&turnstile->lock) && !turnstile->is_inside);
    }
    turnstile->tickets--;
    POST(turnstile->passed, turnstile->passed + 1);
    release(&turnstile->lock);
    return NULL;
}

/* On return all of them are waiting. It only tries the lock, so that it is never counted. */
static inline struct turnstile *add_passengers(struct turnstile *turnstile, enum place place,
                                               int count)
{
    for (; count > 0; count--, turnstile->started++) {
        CHECK(turnstile->started < MOST_PASSENGERS);
        if (place == IN_THREAD) {
            turnstile->passengers[turnstile->started].thread =
                start_thread(run_passenger, turnstile);
        } else {
            const pid_t process = start_process(run_passenger, turnstile);
            turnstile->passengers[turnstile->started].process = process;
        }
    }
    AWAIT(PEEK(turnstile->arrived) == turnstile->started);
    AWAIT(spinpark_trylock(&turnstile->lock) == 0);
    release(&turnstile->lock);
    return turnstile;
}

static inline void issue_tickets(struct turnstile *turnstile, int count,
                                 int (*notify)(spinpark_cond_t *cond))
{
    take(&turnstile->lock);
    turnstile->tickets += count;
    release(&turnstile->lock);
    errno = EDOM;
    CHECK_EQUAL(notify(turnstile->cond), 0);
    CHECK_EQUAL(errno, EDOM);
}

static inline void finish_passengers(struct turnstile *turnstile)
{
    AWAIT(PEEK(turnstile->passed) == turnstile->started);
    for (; turnstile->joined < turnstile->started; turnstile->joined++) {
        if (turnstile->passengers[turnstile->joined].process)
            join_process(turnstile->passengers[turnstile->joined].process);
        else
            join_thread(turnstile->passengers[turnstile->joined].thread);
    }
}

/* One sleeper leaves on a signal, and the others on a broadcast. */
static inline void check_sleepers_pass(struct turnstile *turnstile, enum place place)
{
    const int passed = turnstile->passed;

    add_passengers(turnstile, place, 3);
    let_sleep_deepen();
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    AWAIT(PEEK(turnstile->passed) == passed + 1);
    issue_tickets(turnstile, 2, spinpark_cond_broadcast);
    finish_passengers(turnstile);
}

#endif
