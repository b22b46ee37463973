#include "spinners.h"

#include "backoff.h"
#include "base/checkers.h"

#define INDEX_BITS 8

static struct entry {
    volatile uintptr_t lock; /* that the latest spinner came for */
    volatile uint32_t spinners;
    volatile uint32_t overflow; /* counts the wake-ups on its queue */
    char padding[SHARD_BYTES - sizeof(uintptr_t) - 2 * sizeof(uint32_t)];
} table[1 << INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(table);

static struct entry *entry_of(const volatile void *lock)
{
    return &table[hash_bits((uintptr_t)lock, INDEX_BITS)];
}

bool spk_spinners_look_dead(uint32_t bits)
{
    return own_add(&own_backoff()->releases, 1) % CHECK_SPINNERS_EVERY == 0 &&
           !spinners_awake(bits, spk_os_now());
}

/* Sending a woken waiter back to sleep would only call for another wake-up, so it has more room. */
static uint64_t room_for(const struct wait *wait)
{
    const uint64_t extra = wait->first_woken_at ? ROOM_FOR_WOKEN : 0;
    return min_u64(setting(SETTING_SPINNERS) + extra, MOST_SPINNERS);
}

enum join_result spk_spinners_join(struct wait *wait, volatile uint32_t *spinners, uint32_t bits,
                                   uint32_t owed)
{
    /* If this waiter was held up, a stamp from after its last look at the clock would seem old. */
    if (spinners_count(bits) && !spinners_awake(bits, wait->now))
        spk_wait_read_clock(wait);

    const unsigned awake = spinners_awake(bits, wait->now);
    const uint32_t joined = spinners_joined(bits, wait->now) | owed;

    if (awake > 0) {
        wait_spin_plainly(wait);
        arch_store(&own_backoff()->crowded_waits, CROWDED_WAITS);
    }
    if (awake >= room_for(wait))
        return JOIN_REFUSED;
    if (!arch_cas(spinners, bits, joined))
        return JOIN_CHANGED;
    wait->joined_at = max_u64(wait->now, 1);
    return bits & ~joined & SPINNERS_OWE ? JOINED_OWING : JOINED;
}

volatile uint32_t *spk_spinners_of(const volatile void *lock)
{
    return &entry_of(lock)->spinners;
}

void spk_spinners_note_lock(const volatile void *lock)
{
    arch_store_wide(&entry_of(lock)->lock, (uintptr_t)lock);
}

bool spk_overflow_find(const volatile void *lock, struct parking *parking)
{
    const struct parking overflow = {.queue = {.word = &entry_of(lock)->overflow},
                                     .expected = arch_load(&entry_of(lock)->overflow)};

    *parking = overflow;
    arch_fence(); /* reads the queue before the spinners; pairs with spk_overflow_advance() */
    return arch_load_wide(&entry_of(lock)->lock) == (uintptr_t)lock;
}

struct os_queue spk_overflow_advance(const volatile void *lock)
{
    volatile uint32_t *overflow = &entry_of(lock)->overflow;
    const struct os_queue queue = {.word = overflow};
    uint32_t count;

    do {
        count = arch_load(overflow);
    } while (!arch_cas_release(overflow, count, count + 1)); /* pairs with the fence above */
    return queue;
}

void spk_spinners_after_fork(void)
{
    /* Reading first spares the child a copy of pages in which nothing changes. */
    for (struct entry *entry = table; entry < table + (1 << INDEX_BITS); entry++)
        if (arch_load(&entry->spinners) & (SPINNERS_COUNT | SPINNERS_OWE))
            arch_store(&entry->spinners, 0);
}
