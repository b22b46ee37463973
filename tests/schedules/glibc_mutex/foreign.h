/*
 * Stand-ins for glibc's own code on a plain mutex: every change that it makes to the word. Its
 * sleepers have no timeout, so no timer can make up for a wake-up that they miss.
 */
#ifndef SCHEDULES_FOREIGN_H
#define SCHEDULES_FOREIGN_H

#include "call.h"

#define MOST_FAILED_SLEEPS 3

/* As glibc's source has them, and not as the library believes them to be. */
enum {
    LOCKED = 1,
    LOCKED_WITH_WAITERS = 2
};

static struct os_queue foreign_queue(volatile uint32_t *word)
{
    return (struct os_queue){.word = word, .shared = false};
}

static bool foreign_take_contended(volatile uint32_t *word)
{
    return seam_fetch(word, SEAM_EXCHANGE, LOCKED_WITH_WAITERS, SEAM_ACQUIRE) == 0;
}

/* glibc aborts if the last holder has left its name. */
static int foreign_own(volatile uint32_t *word)
{
    if (arch_load(glibc_owner(word)) != 0)
        return EDEADLK;
    arch_store(glibc_owner(word), 1);
    return 0;
}

static bool foreign_sleep(volatile uint32_t *word)
{
    return spk_os_wait(foreign_queue(word), LOCKED_WITH_WAITERS, false, NEVER) != OS_CHANGED;
}

/*
 * In lockstep, this and a waiter that sets a flag could undo each other's writes until the holder
 * came back. So after a few sleeps in a row that failed, it lets the others run.
 */
static int foreign_wait(volatile uint32_t *word)
{
    int failures = arch_load(word) == LOCKED_WITH_WAITERS && !foreign_sleep(word);

    while (!foreign_take_contended(word)) {
        failures = foreign_sleep(word) ? 0 : failures + 1;
        if (failures == MOST_FAILED_SLEEPS) {
            failures = 0;
            spk_os_sleep(MICROSECOND);
        }
    }
    return foreign_own(word);
}

static int foreign_lock(void *word)
{
    return arch_cas_acquire(word, 0, LOCKED) ? foreign_own(word) : foreign_wait(word);
}

static int foreign_timed_lock(void *word, uint64_t deadline)
{
    if (arch_cas_acquire(word, 0, LOCKED))
        return foreign_own(word);
    while (!foreign_take_contended(word))
        if (spk_os_wait(foreign_queue(word), LOCKED_WITH_WAITERS, false, deadline) == OS_EXPIRED)
            return ETIMEDOUT;
    return foreign_own(word);
}

/* As at the end of a condition wait. */
static int foreign_relock(void *word)
{
    return foreign_take_contended(word) ? foreign_own(word) : foreign_wait(word);
}

static int foreign_unlock(void *word)
{
    arch_store(glibc_owner(word), 0);
    if (arch_exchange_release(word, 0) > LOCKED)
        spk_os_wake(foreign_queue(word), false);
    return 0;
}

#endif
