#include "spinners.h"

#include "backoff.h"

enum join_result spk_spinners_join(struct wait *wait, volatile uint32_t *spinners, uint32_t bits,
                                   uint32_t owed, unsigned holders)
{
    /* Stamps wrap, so one later than wait->now looks very old. Read the clock to be sure. */
    if (spinners_count(bits) && !spinners_awake(bits, wait->now))
        spk_wait_read_clock(wait);

    const unsigned awake = spinners_awake(bits, wait->now);
    /* Sending a woken waiter back to sleep would only call for another wake-up. */
    const uint64_t room =
        setting(SETTING_SPINNERS) + holders + (wait->first_woken_at ? ROOM_FOR_WOKEN : 0);
    const uint32_t joined = spinners_joined(bits, wait->now) | owed;

    if (awake > holders) {
        wait_spin_plainly(wait);
        arch_store(&own_backoff()->crowded_waits, CROWDED_WAITS);
    }
    if (awake >= min_u64(room, MOST_SPINNERS))
        return JOIN_REFUSED;
    if (!arch_cas(spinners, bits, joined))
        return JOIN_CHANGED;
    wait->joined_at = max_u64(wait->now, 1);
    return bits & ~joined & SPINNERS_OWE ? JOINED_OWING : JOINED;
}

void spk_spinners_after_fork(void)
{
    /* Reading first spares the child a copy of pages in which nothing changes. */
    for (int i = 0; i < 1 << SPINNERS_HASH_BITS; i++)
        if (arch_load(&spk_common->spinners[i].spinners) & (SPINNERS_COUNT | SPINNERS_OWE))
            arch_store(&spk_common->spinners[i].spinners, 0);
}
