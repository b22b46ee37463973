/*
 * While n threads wait for a lock, its debt grows by n nanoseconds every nanosecond. Each release
 * is charged what has accrued since the one before, and also the time that the next owner then
 * takes to wake. So a long hold answers for everyone who queued behind it, and the short holds that
 * drain the queue answer for little.
 *
 * One word tells the debt at any time. Its low bits count the waiters, and the rest holds the ends
 * of all waits less their beginnings, so that adding n times the present gives the total so far.
 *
 * Taking a stack costs microseconds, so charges are sampled in proportion to their size, as heap
 * profilers sample allocations. A big one is always taken. Small ones add up, and the one that
 * takes their sum over the threshold stands for them all.
 *
 * The lock guards its own debt, but for the two counts that waiters change. Readers of a
 * reader-writer lock can race on it, which only blurs the shares.
 */
#include "blame.h"

#include "clock.h"
#include "samples.h"
#include "shared.h"
#include "stacks.h"

#define WAITER_BITS 16

/* The threshold grows with the process's sampled waiting, so a short run is sampled finely. */
#define THRESHOLD_SHARE      256
#define THRESHOLD_PER_WAITER MILLISECOND

/* A wait this long that saw no release did not just miss one: its holder is out of sight. */
#define UNSEEN_AFTER (100 * MICROSECOND)

uint32_t spk_awaited[1 << AWAITED_BITS] LINE_ALIGNED;

/* The lock that was last waited for at each hash, which spares most releases a search. */
static struct lock *latest[1 << AWAITED_BITS];

static uint64_t sampled_wait LINE_ALIGNED;

static uint32_t cell_of(uintptr_t address)
{
    return hash_bits(address, AWAITED_BITS);
}

static uint64_t waiters_in(uint64_t waiting)
{
    return waiting % (1U << WAITER_BITS);
}

/* What has accrued since the last call. */
static uint64_t collect(struct debt *debt, uint64_t waiting, uint64_t now)
{
    const uint64_t waiters = waiters_in(waiting);
    const uint64_t total = waiting - waiters + (waiters * now << WAITER_BITS);
    const uint64_t growth = total - LOAD(debt->charged);

    if ((int64_t)growth <= 0) /* threads read the clock and the word in any order */
        return 0;
    STORE(debt->charged, total);
    return growth >> WAITER_BITS;
}

/* How much waiting a stack taken now would stand for, or 0 if none is to be taken. */
static uint64_t weigh(uint64_t charge, uint64_t *unsampled, bool *has_sample, uint64_t waiters)
{
    const uint64_t threshold = 1 + min_u64(LOAD(sampled_wait) / THRESHOLD_SHARE,
                                           THRESHOLD_PER_WAITER * max_u64(waiters, 1));
    uint64_t weight = charge;

    if (charge < threshold && LOAD(*has_sample)) {
        const uint64_t sum = LOAD(*unsampled) + charge;
        weight = sum < threshold ? 0 : sum - sum % threshold;
        STORE(*unsampled, sum - weight);
    }
    if (weight) {
        STORE(*has_sample, true);
        ADD(sampled_wait, weight);
    }
    return weight;
}

void spk_blame_wait_begins(struct observation *observation)
{
    struct lock *lock = observation->site->lock;
    const uint32_t cell = cell_of(lock->address);

    if (LOAD(latest[cell]) != lock)
        PUBLISH(latest[cell], lock); /* pairs with spk_blame_releasing() */
    ADD(lock->debt.waiting, 1 - (observation->began << WAITER_BITS));
    observation->releases = LOAD(lock->debt.releases);
    ADD(spk_awaited[cell], 1);
}

/* The time between the last release and this acquisition. */
static void charge_hand_over(struct lock *lock, uint64_t charge, bool holder_is_unseen)
{
    struct debt *debt = &lock->debt;
    const struct sample *holder = OBSERVE(debt->last_holder);

    if (holder_is_unseen)
        spk_sample_add(spk_sample_for(lock, ROLE_HOLDER, 0), 1, charge);
    else if (holder)
        spk_sample_add(holder, 0, charge);
    else
        STORE(debt->unsampled, LOAD(debt->unsampled) + charge);
}

void spk_blame_wait_ends(const struct observation *observation, const struct wait *wait)
{
    struct site *site = observation->site;
    struct lock *lock = site->lock;
    struct debt *debt = &lock->debt;
    const uint64_t now = observation->began + wait->length;
    const uint64_t change = (now << WAITER_BITS) - 1;
    const uint64_t waiting = ADD(debt->waiting, change) + change;

    if (wait->acquired) {
        SUB(spk_awaited[cell_of(lock->address)], 1);
        charge_hand_over(lock, collect(debt, waiting, now),
                         LOAD(debt->releases) == observation->releases &&
                             wait->length > UNSEEN_AFTER);
    } else if (SWAP(debt->was_abandoned, 1)) {
        /* The first to give up stays in the cell, so that the holder's release is still noticed. */
        SUB(spk_awaited[cell_of(lock->address)], 1);
    }

    const uint64_t weight =
        weigh(wait->length, &site->unsampled, &site->has_sample, waiters_in(waiting) + 1);
    if (weight) {
        const uint32_t stack = spk_stack_capture((const void *)call_site_of(site), NULL);
        spk_sample_add(stack ? spk_sample_for(lock, ROLE_WAITER, stack) : NULL, 1, weight);
    }
}

void spk_blame_write_off(struct lock *lock)
{
    if (LOAD(lock->debt.was_abandoned) && SWAP(lock->debt.was_abandoned, 0))
        SUB(spk_awaited[cell_of(lock->address)], 1);
}

static OUT_OF_LINE const struct sample *sample_holder(struct lock *lock, uint64_t weight,
                                                      const void *call_site, const void *taken_at)
{
    const struct sample *holder =
        spk_sample_for(lock, ROLE_HOLDER, spk_stack_capture(call_site, taken_at));
    spk_sample_add(holder, 1, weight);
    return holder;
}

void spk_blame_releasing(const volatile void *address, const void *call_site, const void *taken_at)
{
    struct lock *lock = OBSERVE(latest[cell_of((uintptr_t)address)]);

    if (!lock || OBSERVE(lock->entry.key.owner) != (uintptr_t)address)
        lock = spk_lock_find((uintptr_t)address);
    if (!lock || OBSERVE(lock->state) != LOCK_LIVE)
        return;

    struct debt *debt = &lock->debt;
    const uint64_t waiting = LOAD(debt->waiting);
    const uint64_t charge = collect(debt, waiting, spk_clock_now());
    const uint64_t weight = weigh(charge, &debt->unsampled, &debt->has_sample, waiters_in(waiting));

    spk_blame_write_off(lock);
    STORE(debt->releases, LOAD(debt->releases) + 1);
    /* Pairs with charge_hand_over(). */
    PUBLISH(debt->last_holder, weight ? sample_holder(lock, weight, call_site, taken_at) : NULL);
}

void spk_blame_after_fork(void)
{
    memset(spk_awaited, 0, sizeof spk_awaited);
    sampled_wait = 0;
}
