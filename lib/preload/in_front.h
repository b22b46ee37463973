/*
 * Waits for a lock that stays wholly glibc's. The waiter spins, takes the lock with glibc's own
 * calls, and sleeps in glibc. So every result is glibc's, and so is every wake-up.
 */
#ifndef SPK_PRELOAD_IN_FRONT_H
#define SPK_PRELOAD_IN_FRONT_H

#include "limit.h"
#include "sync/table_spinners.h"
#include "wait/backoff.h"

#include <errno.h>

enum outlook {
    LOOKS_FREE,
    LOOKS_HELD,
    MUST_QUEUE /* glibc has to know of this waiter now */
};

/* One way to take one kind of lock. */
struct taking {
    enum outlook (*look)(const void *lock);
    int (*attempt)(void *lock); /* EBUSY if another thread came first */
    int (*sleep)(void *lock, struct limit limit);
    uint32_t (*holder)(const void *lock);
};

/* The brief polls. Returns whether the lock came free. */
static ALWAYS_INLINE bool poll_in_front(const struct taking *taking, const void *lock)
{
    for (int polls = polls_after_collision(); polls > 0; polls--) {
        if (taking->look(lock) == LOOKS_FREE)
            return true;
        arch_relax();
    }
    return false;
}

static ALWAYS_INLINE int spin_in_front(const struct taking *taking, struct waiter *self, void *lock)
{
    volatile uint32_t *spinners = &spinners_entry_of(lock)->spinners;
    int result = EBUSY;

    for (enum outlook outlook; result == EBUSY && !wait_is_late(&self->wait) &&
                               (outlook = taking->look(lock)) != MUST_QUEUE;) {
        if (outlook == LOOKS_FREE) {
            spk_wait_saw(&self->wait, SAW_FREE);
            result = taking->attempt(lock);
            if (result != EBUSY)
                break;
            spk_wait_saw(&self->wait, SAW_LOST_RACE);
        }
        if (!table_spin(self, spinners))
            break;
    }
    table_leave(self, spinners);
    return result;
}

/* Only to announce a stuck lock does a sleeper come back early. */
static ALWAYS_INLINE int sleep_in_glibc(const struct taking *taking, struct waiter *self,
                                        void *lock, struct limit limit)
{
    for (;;) {
        const uint64_t until = waiter_check_stuck(self, taking->holder(lock));
        const bool is_last = until == wait_deadline(&self->wait);
        const struct timespec time = {(time_t)min_u64(until / SECOND, INT32_MAX),
                                      (long)(until % SECOND)};

        spk_count(COUNT_PARKS);
        const int result =
            taking->sleep(lock, is_last ? limit : (struct limit){CLOCK_MONOTONIC, &time});
        spk_wait_note_sleep(&self->wait);
        if (is_last || result != ETIMEDOUT)
            return result;
        if (spin_deadline(limit) <= spk_os_now()) /* the wall clock has been set forward */
            return taking->sleep(lock, limit);
    }
}

/* For a caller that does not hold the lock. Inline it into one function for each `taking`. */
static ALWAYS_INLINE int wait_in_front(const struct taking *taking, void *lock, struct limit limit,
                                       const void *call_site)
{
    /* An observer must time every wait, so under one there are no polls before the clock. */
    const bool came_free = !observer() && poll_in_front(taking, lock);
    int result = came_free ? taking->attempt(lock) : EBUSY;

    if (result != EBUSY) {
        spk_count(COUNT_SPIN_WINS);
        return result;
    }

    const int saved_errno = errno;
    struct waiter self = {.lock = lock, .call_site = call_site};

    waiter_begin(&self, spin_deadline(limit));
    if (taking->look(lock) != MUST_QUEUE) /* such a waiter must not back off first */
        spk_wait_saw(&self.wait, came_free ? SAW_LOST_FIRST_RACE : SAW_COLLISION);
    result = spin_in_front(taking, &self, lock);
    if (result == EBUSY)
        result = sleep_in_glibc(taking, &self, lock, limit);
    if (result != ETIMEDOUT) {
        waiter_count_win(&self);
        spk_stuck_forget_holder(lock); /* it has changed hands, though glibc may have freed it */
    }
    waiter_end(&self, result != ETIMEDOUT);
    errno = saved_errno;
    return result;
}

#endif
