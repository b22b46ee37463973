#include "wait.h"

#include "base/checkers.h"
#include "settings/settings.h"
#include "tuning.h"

#define INDEX_BITS 8

/* By hash of the word. Only their changing matters, so racing wakers may lose a count. */
static volatile uint32_t wakes[1 << INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(wakes);

static volatile uint32_t *wakes_of(struct os_queue queue)
{
    return &wakes[hash_bits((uintptr_t)queue.word, INDEX_BITS)];
}

void spk_wait_wake(struct os_queue queue, bool front_first)
{
    arch_store(wakes_of(queue), arch_load(wakes_of(queue)) + 1);
    spk_os_wake(queue, front_first);
}

void spk_wait_sleep(struct wait *wait, uint64_t until)
{
    const uint64_t part = max_u64((wait->now - wait->started) / 4, SHORTEST_SLEEP);
    const uint64_t length =
        min_u64(min_u64(part, LONGEST_SLEEP), until - min_u64(until, wait->now));

    if (length)
        spk_os_sleep(length);
    const uint64_t now = spk_os_now();
    wait->now = now > wait->now ? now : wait->now + length; /* even if the clock has stopped */
}

void spk_wait_linger(struct wait *wait, uint64_t until)
{
    wait->has_learned = true;
    wait->lone_pauses = 0; /* each could be a yield, which may outlast `until` */
    if (wait_spins(wait))
        spk_wait_pause(wait, false);
    else
        spk_wait_sleep(wait, until);
}

bool spk_wait_park_untimed(struct wait *wait, struct os_queue queue, uint32_t expected)
{
    const enum os_wait_result result = spk_os_wait(queue, expected, false, wait->deadline);

    if (result == OS_WOKEN)
        return true;
    wait->now = max_u64(wait->now, spk_os_now());
    if (result == OS_REFUSED)
        spk_wait_sleep(wait, wait->deadline);
    return false;
}

/* A watcher relies on its timeout until it has fenced, so it has one even with the rescue off. */
static uint64_t first_timeout(const struct wait *wait)
{
    const uint64_t rescue = setting(SETTING_RESCUE_AFTER);
    return wait->is_watching ? min_u64(rescue, FENCE_AFTER) : rescue;
}

static void lengthen_timeout(struct wait *wait, uint64_t expired)
{
    const uint64_t rescue = setting(SETTING_RESCUE_AFTER);
    const uint64_t longest = SAFETY_GROWTH * (rescue == NEVER ? FENCE_AFTER : rescue);

    wait->timeout = max_u64(expired, min_u64(2 * expired, longest));
}

void spk_wait_outlast_queue(struct wait *wait)
{
    if (TIMEOUT_OUTGROWS_QUEUE)
        wait->timeout = time_after(wait->timeout, wait->timeout);
}

enum park_result spk_wait_park(struct wait *wait, struct os_queue queue, uint32_t expected,
                               uint64_t until)
{
    const uint64_t timeout = max_u64(wait->timeout, first_timeout(wait));
    const uint64_t expiry = time_after(wait->now, timeout);
    const uint32_t wakes_before = arch_load(wakes_of(queue));
    const enum os_wait_result result =
        spk_os_wait(queue, expected, wait->was_woken, min_u64(expiry, until));

    wait->now = max_u64(wait->now, spk_os_now());
    if (result == OS_REFUSED)
        spk_wait_sleep(wait, until);
    if (result == OS_WOKEN || result == OS_CHANGED)
        spk_wait_renew_budget(wait);
    if (result == OS_WOKEN) {
        wait->timeout = 0;
        return PARK_WOKEN;
    }
    if (result != OS_EXPIRED || until <= expiry)
        return PARK_ENDED;

    /* Pairs with the unlocked release (sync/word/word.h). */
    if (wait->is_watching && setting(SETTING_MEMBARRIER) && spk_os_fence_all_threads(queue.shared))
        wait->is_watching = false;
    lengthen_timeout(wait, timeout);
    return arch_load(wakes_of(queue)) == wakes_before ? PARK_STRANDED : PARK_PASSED_OVER;
}
