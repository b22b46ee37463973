/* A wait for a lock of any kind, with what the counters, the report and the stuck check need. */
#ifndef SPK_WAITER_H
#define SPK_WAITER_H

#include "diag/diag.h"
#include "wait/wait.h"

/* A preload defines these. Once REPLACE lacks its kind, waits time out rather than sleep. */
#ifndef REPLACED_KIND
#define REPLACED_KIND 0
#endif
#ifndef may_wake
#define may_wake() true
#endif

struct waiter {
    const volatile void *lock;
    const void *call_site;
    unsigned counted_holders; /* 1 while the holder is still among the spinners */
    struct observation observation;
    struct wait wait;
    struct stuck_watch stuck;
};

/* `self` is zeroed but for its lock and its call site. */
static inline void waiter_begin(struct waiter *self, uint64_t deadline)
{
    observer_wait_begins(&self->observation, self->lock, self->call_site);
    spk_wait_begin(&self->wait, self->lock, deadline);
}

/* Reports the lock if it is stuck. `holder` is 0 if unknown. Returns the time until which the
 * waiter may park: the next such check, or its deadline. */
static inline uint64_t waiter_check_stuck(struct waiter *self, uint64_t holder)
{
    const struct wait *wait = &self->wait;

    spk_stuck_begin(&self->stuck, self->lock, OBSERVED_KIND, self->call_site,
                    wait_now(wait) - wait_elapsed(wait), wait_deadline(wait) != NEVER);
    return min_u64(spk_stuck_check(&self->stuck, holder, wait_now(wait)), wait_deadline(wait));
}

static inline enum park_result waiter_park(struct waiter *self, struct parking parking,
                                           uint64_t until)
{
    if (setting(SETTING_PARK) != PARK_NEVER)
        spk_count(COUNT_PARKS);
    return spk_wait_park(&self->wait, parking, until);
}

static inline void waiter_count_win(const struct waiter *self)
{
    spk_count(wait_parks(&self->wait) ? COUNT_PARKED_WINS : COUNT_SPIN_WINS);
}

static inline void waiter_end(struct waiter *self, bool acquired)
{
    const struct wait *wait = &self->wait;

    stuck_end(&self->stuck);
    if (!acquired)
        spk_count(COUNT_TIMEOUTS);
    observer_wait_ends(&self->observation, acquired, wait_elapsed(wait), wait_parks(wait),
                       wait_budget(wait));
}

static inline bool wake_one(struct os_queue queue, bool front_first)
{
    spk_count(COUNT_WAKES);
    return may_wake() && spk_wait_wake(queue, front_first);
}

#endif
