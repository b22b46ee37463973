#include "wait.h"

#include "base/checkers.h"

#define INDEX_BITS 8

/* Counts of wake-ups, by hash of the futex's address. A sleeper asks only whether its count has
 * changed, so racing wakers may lose an increment. */
static volatile uint32_t wakes[1 << INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(wakes);

static volatile uint32_t *wakes_of(struct os_queue queue)
{
    return &wakes[hash_bits((uintptr_t)queue.word, INDEX_BITS)];
}

bool spk_wait_wake(struct os_queue queue, bool front_first)
{
    arch_store(wakes_of(queue), arch_load(wakes_of(queue)) + 1);
    return spk_os_wake(queue, front_first);
}

void spk_wait_read_clock(struct wait *wait)
{
    wait->now = max_u64(wait->now, spk_os_now());
}

void spk_wait_note_sleep(struct wait *wait)
{
    wait->parks++;
    spk_wait_read_clock(wait);
}

/* For a waiter that nobody can wake: sleeps for a part of its wait so far. */
static void sleep_a_little(struct wait *wait, uint64_t until)
{
    const uint64_t longest = wait->is_urgent ? HANDOFF_LASTS / 2 : LONGEST_SLEEP;
    const uint64_t part = max_u64(wait_elapsed(wait) / 4, SHORTEST_SLEEP);
    const uint64_t length = min_u64(min_u64(part, longest), until - min_u64(until, wait->now));

    if (length)
        spk_os_sleep(length);
    const uint64_t now = spk_os_now();
    wait->now = now > wait->now ? now : wait->now + length; /* even if the clock has stopped */
}

/* A waiter whose PARKED may have been wiped needs a timeout, even if RESCUE_AFTER is never. */
static uint64_t safety_timeout(const struct wait *wait, struct parking parking)
{
    const uint64_t rescue = setting(SETTING_RESCUE_AFTER);

    if (parking.is_untimed && spk_os_joins_copies())
        return NEVER;
    return max_u64(wait->timeout, wait->is_watching ? min_u64(rescue, WATCH_LASTS) : rescue);
}

static void lengthen_timeout(struct wait *wait, uint64_t expired)
{
    wait->is_watching = false;
    wait->timeout = max_u64(expired, min_u64(2 * expired, longest_safety_timeout()));
}

static enum park_result park_in_kernel(struct wait *wait, struct parking parking, uint64_t until)
{
    const uint64_t timeout = safety_timeout(wait, parking);
    const uint64_t expiry = time_after(wait->now, timeout);
    const uint32_t wakes_before = arch_load(wakes_of(parking.queue));
    const enum os_wait_result result =
        spk_os_wait(parking.queue, parking.expected, parking.at_front, min_u64(expiry, until));

    spk_wait_read_clock(wait);
    if (result == OS_REFUSED)
        sleep_a_little(wait, until);
    if ((result == OS_WOKEN || result == OS_CHANGED) && !parking.is_untimed)
        spk_wait_renew_budget(wait);
    if (result == OS_WOKEN) {
        wait->timeout = 0;
        wait->first_woken_at = wait->first_woken_at ? wait->first_woken_at : wait->now;
        return PARK_WOKEN;
    }
    if (result != OS_EXPIRED || until <= expiry)
        return result == OS_EXPIRED ? PARK_EXPIRED : PARK_ENDED;
    lengthen_timeout(wait, timeout);
    return arch_load(wakes_of(parking.queue)) == wakes_before ? PARK_STRANDED : PARK_PASSED_OVER;
}

enum park_result spk_wait_park(struct wait *wait, struct parking parking, uint64_t until)
{
    if (setting(SETTING_PARK) == PARK_NEVER) {
        spk_wait_pause(wait);
        return PARK_ENDED;
    }
    wait->parks++;
    if (parking.queue.word)
        return park_in_kernel(wait, parking, until);
    sleep_a_little(wait, until);
    return PARK_ENDED;
}
