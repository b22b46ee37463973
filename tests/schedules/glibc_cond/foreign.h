/*
 * Stand-ins for glibc's condition, reduced to what it promises: a waiter is queued and counted
 * before its mutex is unlocked, and a signal ends the wait of one that is queued.
 */
#ifndef SCHEDULES_GLIBC_COND_FOREIGN_H
#define SCHEDULES_GLIBC_COND_FOREIGN_H

#include "call.h"

/* The condition's first words. Each action that waits has its own bit in the queue. */
enum {
    COUNT_WORD,
    QUEUE_WORD
};

static volatile uint32_t *word_in(pthread_cond_t *cond, int index)
{
    return (volatile uint32_t *)cond + index;
}

static void sleep_on(volatile uint32_t *word, uint32_t expected)
{
    (void)spk_os_wait((struct os_queue){.word = word}, expected, false, NEVER);
}

static void wake_all_on(volatile uint32_t *word)
{
    spk_os_wake_all((struct os_queue){.word = word});
}

/* Like glibc after a wait, this leaves the word contended. */
static int foreign_lock(pthread_mutex_t *mutex)
{
    while (!arch_cas_acquire((volatile uint32_t *)mutex, 0, 2))
        sleep_on((volatile uint32_t *)mutex, 2);
    return 0;
}

static int foreign_unlock(pthread_mutex_t *mutex)
{
    if (arch_exchange_release((volatile uint32_t *)mutex, 0) > 1)
        wake_all_on((volatile uint32_t *)mutex);
    return 0;
}

#define foreign_pthread_mutex_lock   foreign_lock
#define foreign_pthread_mutex_unlock foreign_unlock

static bool leave_queue(volatile uint32_t *queue, uint32_t own)
{
    for (uint32_t queued; (queued = arch_load(queue)) & own;)
        if (arch_cas(queue, queued, queued - own))
            return true;
    return false;
}

static int foreign_pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                          clockid_t clock, const struct timespec *time)
{
    const uint32_t own = 1U << call_history()->row;
    volatile uint32_t *queue = word_in(cond, QUEUE_WORD);
    int result = 0;

    (void)clock;
    (void)seam_fetch(queue, SEAM_OR, own, SEAM_ACQUIRE);
    (void)seam_fetch(word_in(cond, COUNT_WORD), SEAM_ADD, GLIBC_ONE_WAITER, SEAM_RELAXED);
    (void)foreign_unlock(mutex);
    for (uint32_t queued; (queued = arch_load(queue)) & own;)
        if (spk_os_wait((struct os_queue){.word = queue}, queued, false,
                        time ? CLOCK_DEADLINE : NEVER) == OS_EXPIRED &&
            leave_queue(queue, own))
            result = ETIMEDOUT;
    (void)seam_fetch(word_in(cond, COUNT_WORD), SEAM_ADD, -GLIBC_ONE_WAITER, SEAM_RELEASE);
    (void)foreign_lock(mutex);
    return result;
}

static int foreign_pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    return foreign_pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, NULL);
}

static int foreign_pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                          const struct timespec *time)
{
    return foreign_pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, time);
}

static int foreign_notify(pthread_cond_t *cond, bool wakes_all)
{
    volatile uint32_t *queue = word_in(cond, QUEUE_WORD);

    for (uint32_t queued; (queued = arch_load(queue));)
        if (arch_cas(queue, queued, wakes_all ? 0 : queued & (queued - 1))) {
            wake_all_on(queue);
            break;
        }
    return 0;
}

static int foreign_pthread_cond_signal(pthread_cond_t *cond)
{
    return foreign_notify(cond, false);
}

static int foreign_pthread_cond_broadcast(pthread_cond_t *cond)
{
    return foreign_notify(cond, true);
}

static int foreign_pthread_cond_destroy(pthread_cond_t *cond)
{
    while (arch_load(word_in(cond, COUNT_WORD)))
        spk_os_sleep(MICROSECOND);
    arch_fence();
    return 0;
}

static int foreign_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock, (void)time;
    abort(); /* no scenario uses the wall clock */
}

#endif
