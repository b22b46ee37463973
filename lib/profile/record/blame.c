/*
 * While n threads wait for a lock, its debt grows by n nanoseconds every nanosecond. A release is
 * charged what has accrued since the last charge, and also the time that the next owner then takes
 * to wake. So a long hold answers for everyone who queued behind it, and the short holds that drain
 * the queue answer for little.
 *
 * One word tells the debt at any time. Its low bits count the waiters, and the rest holds the ends
 * of all waits less their beginnings, so that adding n times the present gives the total so far.
 *
 * A busy lock cannot afford a cache line that every wait and release writes. Its word is spread
 * over lanes for the CPUs, and after one release is charged, those of the next 20 us or so are not.
 *
 * Taking a stack costs microseconds, so charges are sampled in proportion to their size, as heap
 * profilers sample allocations: one of a tenth of the threshold is taken one time in ten, and then
 * stands for the whole threshold.
 *
 * A lock that processes share has its account in the recording, where each of them finds it by the
 * lock's address.
 *
 * The lock guards its own charges. Readers of a reader-writer lock can race on them, which only
 * blurs the shares.
 */
#include "blame.h"

#include "origins.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "samples.h"
#include "stacks.h"
#include "store.h"

#include <sched.h>

#define WAITER_BITS 16

#define BUSY_AFTER   256 /* waits */
#define BUSY_LOCKS   512 /* that get lanes */
#define LANES        16
#define RESPITE      65536              /* ticks after a charge */
#define RESPITE_TIME (70 * MICROSECOND) /* which they never outlast */

/* The threshold grows with the process's sampled waiting, so a short run is sampled finely. */
#define THRESHOLD_SHARE      256
#define THRESHOLD_WHEN_BUSY  (250 * MICROSECOND) /* at least */
#define THRESHOLD_PER_WAITER MILLISECOND         /* at most */

/* A shorter wait has not slept, and leaves the hand-over to the next charge. */
#define SLEPT_AFTER (10 * MICROSECOND)

/* A wait this long that saw no release did not just miss one: its holder is out of sight. */
#define UNSEEN_AFTER (100 * MICROSECOND)

struct lane {
    uint64_t waiting;
} LINE_ALIGNED;

static uint64_t none_shared[1 << AWAITED_BITS];
struct awaited spk_awaited LINE_ALIGNED = {.shared_by_hash = none_shared};

/* The lock last waited for at each hash. If it is the only one, a release need not search. */
static struct lock *latest[1 << AWAITED_BITS];

static struct lane lanes[BUSY_LOCKS][LANES];
static uint32_t busy_locks;
static uint64_t sampled_wait LINE_ALIGNED;

/* Cheaper than the clock, at one to five a nanosecond. CPUs that disagree only cut a respite short.
 */
static uint64_t clock_ticks(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#else
    return 3 * spk_os_now();
#endif
}

/* ---- The debt ---- */

static bool is_busy(const struct debt *debt)
{
    return LOAD(debt->waits) >= BUSY_AFTER;
}

static struct account *account_of(struct debt *debt)
{
    struct account *shared = LOAD(debt->shared);
    return shared ? shared : &debt->own;
}

/* Only the sum matters, so a wait may end in another word than it began in. */
static void add_to_debt(struct debt *debt, uint64_t change)
{
    struct lane *own = LOAD(debt->lanes);
    uint64_t *word =
        own ? &own[(unsigned)sched_getcpu() % LANES].waiting : &account_of(debt)->waiting;

    (void)__atomic_fetch_add(word, change, __ATOMIC_SEQ_CST); /* pairs with stop_watching() */
}

static uint64_t sum_of(struct debt *debt)
{
    const struct lane *own = LOAD(debt->lanes);
    uint64_t sum = LOAD(account_of(debt)->waiting);

    for (size_t i = 0; own && i < LANES; i++)
        sum += LOAD(own[i].waiting);
    return sum;
}

static uint32_t waiters_in(uint64_t waiting)
{
    return (uint32_t)(waiting % (1U << WAITER_BITS));
}

/* What has accrued since the last call. */
static uint64_t collect(struct debt *debt, uint64_t now)
{
    const uint64_t waiting = sum_of(debt);
    /* Signed, since the lanes may show a wait's end without its beginning. */
    const int64_t waiters = (int16_t)waiters_in(waiting);
    const uint64_t total = waiting - (uint64_t)waiters + ((uint64_t)waiters * now << WAITER_BITS);
    const uint64_t growth = total - LOAD(account_of(debt)->charged);

    STORE(debt->waiters, waiters > 0 ? (uint32_t)waiters : 0);
    if ((int64_t)growth <= 0) /* threads read the clock and the words in any order */
        return 0;
    STORE(account_of(debt)->charged, total);
    return growth >> WAITER_BITS;
}

/* ---- Whether releases come here ---- */

static uint32_t cell_of(uintptr_t address)
{
    return hash_bits(address, AWAITED_BITS);
}

void spk_blame_start(void)
{
    STORE(spk_awaited.shared_by_hash, spk_recording->shared.awaited);
}

static void watch_everywhere(const struct lock *lock)
{
    struct shared_accounts *shared = &spk_recording->shared;
    const uint32_t cell = cell_of(lock->address);

    if (__atomic_load_n(&shared->awaited[cell], __ATOMIC_SEQ_CST) != lock->address) {
        STORE(shared->kinds[cell], lock->kind);
        PUBLISH(shared->awaited[cell], lock->address); /* pairs with awaited_anywhere() */
    }
}

static void watch(struct lock *lock)
{
    if (LOAD(lock->debt.shared))
        watch_everywhere(lock);
    if (__atomic_load_n(&lock->debt.is_watched, __ATOMIC_SEQ_CST) ||
        SWAP(lock->debt.is_watched, true))
        return;
    if (LOAD(latest[cell_of(lock->address)]) != lock)
        PUBLISH(latest[cell_of(lock->address)], lock); /* pairs with spk_blame_releasing() */
    ADD(spk_awaited.by_hash[cell_of(lock->address)], 1);
    ADD(spk_awaited.locks, 1);
}

void spk_blame_forget(struct lock *lock)
{
    if (SWAP(lock->debt.is_watched, false)) {
        SUB(spk_awaited.by_hash[cell_of(lock->address)], 1);
        SUB(spk_awaited.locks, 1);
    }
}

static void stop_watching(struct lock *lock)
{
    spk_blame_forget(lock);
    if (LOAD(lock->debt.shared))
        STORE(spk_recording->shared.awaited[cell_of(lock->address)], 0);
    /* Pairs with add_to_debt(): this thread sees a new waiter, or that one sees the flag clear. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (waiters_in(sum_of(&lock->debt)) != 0)
        watch(lock);
}

/* ---- Sampling ---- */

/* How much waiting a stack taken now would stand for, or 0 if none is to be taken. */
static uint64_t weigh(const struct debt *debt, uint64_t charge, bool *has_sample, uint64_t now)
{
    const uint64_t least = is_busy(debt) ? THRESHOLD_WHEN_BUSY : 1;
    const uint64_t most = THRESHOLD_PER_WAITER * max_u64(LOAD(debt->waiters), 1);
    const uint64_t threshold = max_u64(least, min_u64(LOAD(sampled_wait) / THRESHOLD_SHARE, most));
    const uint64_t draw = (mixed(mixed(0, now), charge) >> 40) * threshold >> 24;

    if (charge == 0 || (charge <= draw && LOAD(*has_sample)))
        return 0;
    const uint64_t weight = LOAD(*has_sample) ? max_u64(charge, threshold) : charge;
    if (!LOAD(*has_sample))
        STORE(*has_sample, true);
    ADD(sampled_wait, weight);
    return weight;
}

/* ---- Waiters ---- */

static void count_towards_busy(struct debt *debt)
{
    if (is_busy(debt) || ADD(debt->waits, 1) != BUSY_AFTER - 1 || LOAD(debt->shared) ||
        LOAD(busy_locks) >= BUSY_LOCKS)
        return;
    const uint32_t set = ADD(busy_locks, 1);
    if (set < BUSY_LOCKS)
        STORE(debt->lanes, lanes[set]);
}

void spk_blame_wait_begins(const struct observation *observation)
{
    struct lock *lock = observation->site->lock;

    count_towards_busy(&lock->debt);
    add_to_debt(&lock->debt, 1 - (observation->began << WAITER_BITS));
    watch(lock);
}

/* The time between the last charge and this acquisition. */
static void charge_hand_over(struct lock *lock, uint64_t began, uint64_t now)
{
    struct debt *debt = &lock->debt;
    const struct sample *holder = OBSERVE(debt->last_holder);
    const uint64_t respite = is_busy(debt) ? RESPITE_TIME : 0;

    if (began > LOAD(account_of(debt)->charged_at) + respite) {
        if (now - began > UNSEEN_AFTER)
            spk_sample_add(spk_sample_for(lock, ROLE_HOLDER, 0), 1, collect(debt, now));
    } else if (LOAD(debt->shared)) {
        (void)collect(debt, now); /* the holder's sample may be another process's */
    } else if (holder) {
        spk_sample_add(holder, 0, collect(debt, now));
    }
}

void spk_blame_wait_ends(const struct observation *observation, const struct wait *wait)
{
    struct site *site = observation->site;
    struct lock *lock = site->lock;
    const uint64_t now = observation->began + wait->length;

    add_to_debt(&lock->debt, (now << WAITER_BITS) - 1);
    if (wait->acquired && wait->length > SLEPT_AFTER)
        charge_hand_over(lock, observation->began, now);

    const uint64_t weight = weigh(&lock->debt, wait->length, &site->has_sample, now);
    if (weight) {
        const uint32_t stack = spk_stack_capture((const void *)call_site_of(site), NO_TAKER);
        spk_sample_add(stack ? spk_sample_for(lock, ROLE_WAITER, stack) : NULL, 1, weight);
    }
}

/* ---- Holders ---- */

static OUT_OF_LINE void charge_holder(struct lock *lock, const void *call_site, struct taker taker)
{
    struct debt *debt = &lock->debt;
    const uint64_t now = spk_os_now();
    const uint64_t weight = weigh(debt, collect(debt, now), &debt->has_sample, now);
    const struct sample *holder =
        weight ? spk_sample_for(lock, ROLE_HOLDER, spk_stack_capture(call_site, taker)) : NULL;

    spk_sample_add(holder, 1, weight);
    PUBLISH(debt->last_holder, holder); /* pairs with charge_hand_over() */
    STORE(account_of(debt)->charged_at, weight ? spk_os_now() : now);
    STORE(debt->charged_at_tick, clock_ticks());
    if (LOAD(debt->waiters) == 0)
        stop_watching(lock);
}

/* A process that never waits for a shared lock first hears of it here. */
static struct lock *awaited_anywhere(uintptr_t address)
{
    const struct shared_accounts *shared = &spk_recording->shared;
    const uint32_t cell = cell_of(address);

    if (OBSERVE(shared->awaited[cell]) != address || !spk_origin_is_shared(address))
        return NULL;
    return spk_lock_awaited(address, (enum lock_kind)(LOAD(shared->kinds[cell]) % KINDS));
}

static bool is_watched_at(const struct lock *lock, uintptr_t address)
{
    return lock && OBSERVE(lock->entry.key.owner) == address && LOAD(lock->debt.is_watched);
}

static void charge_if_due(struct lock *lock, const void *call_site, struct taker taker)
{
    if (!is_busy(&lock->debt) || clock_ticks() - LOAD(lock->debt.charged_at_tick) >= RESPITE)
        charge_holder(lock, call_site, taker);
}

void spk_blame_releasing(const volatile void *released, const void *call_site, struct taker taker)
{
    const uintptr_t address = (uintptr_t)released;
    struct lock *lock = OBSERVE(latest[cell_of(address)]);
    bool is_awaited_here = false;

    if (is_watched_at(lock, address) && LOAD(spk_awaited.by_hash[cell_of(address)]) == 1) {
        charge_if_due(lock, call_site, taker);
        return;
    }
    for (lock = spk_lock_find(address); lock; lock = spk_lock_next_twin(address, lock)) {
        if (is_watched_at(lock, address)) {
            charge_if_due(lock, call_site, taker);
            is_awaited_here = true;
        }
    }
    if (!is_awaited_here && (lock = awaited_anywhere(address)))
        charge_if_due(lock, call_site, taker);
}

void spk_blame_after_fork(void)
{
    memset(spk_awaited.by_hash, 0, sizeof spk_awaited.by_hash);
    spk_awaited.locks = 0;
    memset(lanes, 0, (size_t)min_u64(busy_locks, BUSY_LOCKS) * sizeof *lanes);
    busy_locks = 0;
    sampled_wait = 0;
}
