/*
 * A release is charged the debt that has accrued since the last charge, and also the time that the
 * next owner then takes to wake. So a long hold answers for everyone who queued behind it, and the
 * short holds that drain the queue answer for little. Of readers, only one that has held the lock
 * all that time pays: one that came later kept out nobody who was not kept out already.
 * Nor does a thread that slips in and out while the next owner is still waking.
 *
 * A busy lock cannot afford all that at every release. After one is charged, those of the next
 * 20 us or so are not.
 *
 * Charges are sampled in proportion to their size, as heap profilers sample allocations: one of a
 * tenth of the threshold is taken one time in ten, and then stands for the whole threshold.
 *
 * The lock guards its own charges. Readers can race on them, which only blurs the shares.
 */
#include "blame.h"

#include "mappings.h"
#include "os/linux/confine.h"
#include "os/os.h"
#include "samples.h"
#include "stacks.h"
#include "store.h"
#include "watching.h"

#define RESPITE      65536              /* ticks after a charge */
#define RESPITE_TIME (70 * MICROSECOND) /* which they never outlast */

/* The threshold grows with the process's sampled waiting, so a short run is sampled finely. */
#define THRESHOLD_SHARE      1024
#define THRESHOLD_WHEN_BUSY  (250 * MICROSECOND) /* at least */
#define THRESHOLD_PER_WAITER MILLISECOND         /* at most */

/* A shorter wait has not slept, and leaves the hand-over to the next charge. */
#define SLEPT_AFTER (10 * MICROSECOND)

/* A wait this long that saw no release did not just miss one: its holder is out of sight. */
#define UNSEEN_AFTER (100 * MICROSECOND)

/* The lock last waited for at each hash. If it is the only one, a release need not search. */
static struct lock *latest[1 << AWAITED_BITS];

static uint64_t sampled_wait LINE_ALIGNED;

/* Cheaper than the clock, at one to five a nanosecond. CPUs that disagree only cut a respite. */
static uint64_t clock_ticks(void)
{
#if defined(__x86_64__) || defined(__i386__)
    if (!spk_os_is_confined()) /* or the counter may be forbidden */
        return __builtin_ia32_rdtsc();
#endif
    return 3 * spk_os_now();
}

/* Whether the time lies after the last charge, and after the releases that followed unseen. */
static bool is_after_last_charge(struct debt *debt, uint64_t time)
{
    return time > LOAD(account_of(debt)->charged_at) + (is_busy(debt) ? RESPITE_TIME : 0);
}

/* How much waiting a stack taken now would stand for, or 0 if none is to be taken. */
static uint64_t weigh(const struct debt *debt, uint64_t charge, bool is_first)
{
    const uint64_t least = is_busy(debt) ? THRESHOLD_WHEN_BUSY : 1;
    const uint64_t most = THRESHOLD_PER_WAITER * max_u64(LOAD(debt->waiters), 1);
    const uint64_t threshold = max_u64(least, min_u64(LOAD(sampled_wait) / THRESHOLD_SHARE, most));
    const uint64_t draw = (mixed(mixed(0, clock_ticks()), charge) >> 40) * threshold >> 24;

    if (charge == 0 || (charge <= draw && !is_first))
        return 0;
    const uint64_t weight = is_first ? charge : max_u64(charge, threshold);
    ADD(sampled_wait, weight);
    return weight;
}

void spk_blame_after_fork(void)
{
    sampled_wait = 0;
}

/* ---- Waiters ---- */

void spk_blame_wait_begins(struct lock *lock, uint64_t now)
{
    struct lock **cell = &latest[hash_bits(lock->address, AWAITED_BITS)];

    if (spk_seeks_holders && LOAD(*cell) != lock)
        PUBLISH(*cell, lock); /* pairs with spk_blame_releasing() */
    spk_debt_wait_begins(&lock->debt, lock->address, LOAD(lock->kind), now);
}

void spk_blame_hand_over(struct lock *lock, uint64_t began, uint64_t now)
{
    struct debt *debt = &lock->debt;
    struct account *account = account_of(debt);

    if (now - began <= SLEPT_AFTER)
        return;

    const uint32_t holder = LOAD(account->last_holder) % SAMPLE_RECORDS;
    if (is_after_last_charge(debt, began)) {
        if (now - began > UNSEEN_AFTER)
            (void)spk_sample_add(lock, ROLE_HOLDER, 0, spk_debt_collect(debt, now));
    } else if (holder) {
        ADD(spk_recording->samples[holder].wait, spk_debt_collect(debt, now));
    }
    STORE(account->held_since, now);
}

void spk_blame_waiter(struct lock *lock, const void *call_site, uint64_t waited, bool is_first)
{
    const uint64_t weight = weigh(&lock->debt, waited, is_first);
    const uint32_t stack = weight ? spk_stack_capture(call_site, NO_TAKER, MOST_FRAMES, weight) : 0;

    if (stack)
        (void)spk_sample_add(lock, ROLE_WAITER, stack, weight);
}

/* ---- Holders ---- */

static OUT_OF_LINE void charge_holder(struct lock *lock, const void *call_site, struct taker taker)
{
    struct debt *debt = &lock->debt;
    struct account *account = account_of(debt);
    const uint64_t now = spk_os_now();
    const uint64_t charge = spk_debt_collect(debt, now);
    const uint64_t weight = weigh(debt, charge, !LOAD(debt->has_sample));
    uint32_t sample = 0;

    if (weight) {
        /* The lock may have been idle for a part of the time. */
        const uint64_t began = now - min_u64(now - LOAD(account->held_since), charge);

        sample = spk_sample_add(lock, ROLE_HOLDER,
                                spk_stack_capture(call_site, taker, MOST_FRAMES, weight), weight);
        spk_sample_hold(sample, weight, began, now);
        spk_sample_announce(sample, began, now);
        STORE(debt->has_sample, true);
    }
    STORE(account->last_holder, sample);
    STORE(account->held_since, now);
    STORE(account->charged_at, weight ? spk_os_now() : now);
    STORE(debt->charged_at_tick, clock_ticks());
    if (LOAD(debt->waiters) == 0)
        spk_debt_settle(debt, lock->address, LOAD(lock->kind));
}

static bool is_watched_at(struct lock *lock, uintptr_t address)
{
    return lock && OBSERVE(lock->entry.key) == address && LOAD(account_of(&lock->debt)->is_watched);
}

/* Whether someone who waited at the last charge may have been woken, and has yet to run. */
static bool is_handing_over(struct debt *debt)
{
    if (LOAD(debt->waiters) == 0)
        return false;
    if (clock_ticks() - LOAD(debt->counted_at_tick) < RESPITE)
        return true;
    STORE(debt->counted_at_tick, clock_ticks());
    return spk_debt_waiters(debt) > 0;
}

static void charge_if_due(struct lock *lock, const void *call_site, struct taker taker,
                          uint64_t joined_at)
{
    struct debt *debt = &lock->debt;

    if (is_busy(debt) && clock_ticks() - LOAD(debt->charged_at_tick) < RESPITE)
        return;
    if (joined_at == UNOPPOSED ? !is_handing_over(debt)
                               : !joined_at || !is_after_last_charge(debt, joined_at))
        charge_holder(lock, call_site, taker);
}

/* A process that never waits for a shared lock first hears of it here. */
static struct lock *awaited_elsewhere(uintptr_t address, const void *call_site)
{
    const uint64_t id = spk_shared_id(address);
    const enum lock_kind kind = id ? spk_debt_kind_if_awaited(id) : KINDS;

    return kind < KINDS ? spk_lock_awaited(address, kind, call_site) : NULL;
}

void spk_blame_releasing(const volatile void *released, const void *call_site, struct taker taker,
                         uint64_t joined_at)
{
    const uintptr_t address = (uintptr_t)released;
    const uint32_t cell = hash_bits(address, AWAITED_BITS);
    struct lock *lock = OBSERVE(latest[cell]);
    bool is_known = false;

    if (is_watched_at(lock, address) && LOAD(spk_awaited.by_hash[cell]) == 1) {
        charge_if_due(lock, call_site, taker, joined_at);
        return;
    }
    for (lock = spk_lock_find(address); lock; lock = spk_lock_next_twin(address, lock)) {
        if (is_watched_at(lock, address))
            charge_if_due(lock, call_site, taker, joined_at);
        is_known |= LOAD(lock->record) && spk_lock_is_present(lock);
    }
    if (!is_known && (lock = awaited_elsewhere(address, call_site)))
        charge_if_due(lock, call_site, taker, joined_at);
}
