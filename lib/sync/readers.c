#include "readers.h"

#include "base/checkers.h"
#include "diag/diag.h"

#include <errno.h>

volatile uintptr_t spk_reader_slots[SHARDS][SHARD_BYTES / sizeof(uintptr_t)] LINE_ALIGNED;
RACES_BY_DESIGN(spk_reader_slots);

volatile uint32_t spk_reader_rows[1 << READER_HASH_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(spk_reader_rows);

static volatile uint32_t rows_dealt LINE_ALIGNED;
RACES_BY_DESIGN(rows_dealt);

uint32_t spk_readers_deal_row(volatile uint32_t *row)
{
    const uint32_t dealt = own_add(&rows_dealt, 1) % SHARDS + SHARDS;
    arch_store(row, dealt);
    return dealt;
}

bool spk_readers_swap_and_wake(struct rwlock *lock, uint32_t bits, uint32_t desired)
{
    const int saved_errno = errno;
    const struct os_queue queue = readers_queue(lock);

    if (!cell_swap(&lock->readers, bits, desired & ~READERS_PARKED))
        return false;
    if (bits & READERS_PARKED) {
        spk_count(COUNT_WAKES);
        spk_os_wake_all(queue);
    }
    errno = saved_errno;
    return true;
}

int spk_readers_leave_anywhere(struct rwlock *lock)
{
    for (;;) {
        light_fence(); /* pairs with readers_leave_slot() in the thread that took this one's hold */
        const uint32_t bits = cell_read(&lock->readers);
        if (readers_leave_count(lock, bits))
            return 0;
        if (bits < READERS_ONE && !(bits & READERS_REGIONS))
            return EPERM;
        for (uint32_t shard = 0; bits < READERS_ONE && shard < SHARDS; shard++)
            if ((bits & readers_region(shard)) && readers_leave_slot(lock, shard))
                return 0;
    }
}

void spk_readers_add_to_count(struct rwlock *lock)
{
    uint32_t bits;

    do {
        bits = cell_read(&lock->readers);
    } while (!cell_swap(&lock->readers, bits, bits + READERS_ONE));
}

static void gather_region(struct rwlock *lock, uint32_t first)
{
    for (uint32_t shard = first; shard < first + SHARDS_IN_REGION; shard++) {
        if (LIKELY(arch_load_wide(readers_slot(lock, shard)) != (uintptr_t)lock))
            continue;
        spk_readers_add_to_count(lock); /* first, so that the hold is never nowhere */
        if (!readers_leave_slot(lock, shard))
            (void)spk_readers_leave_anywhere(lock);
    }
}

void spk_readers_gather(struct rwlock *lock, uint32_t regions)
{
    uint32_t bits;

    for (uint32_t first = 0; first < SHARDS; first += SHARDS_IN_REGION)
        if (regions & readers_region(first))
            gather_region(lock, first);
    light_fence(); /* pairs with readers_leave_slot() */
    do {
        bits = cell_read(&lock->readers);
    } while (!cell_swap(&lock->readers, bits, bits & ~regions));
}

/* The child may make a held lock new by zeroing it, and then no slot must remember it. */
void spk_readers_after_fork(void)
{
    for (uint32_t shard = 0; shard < SHARDS; shard++)
        for (uint32_t column = 0; column < 1U << COLUMN_BITS; column++) {
            struct rwlock *lock = (struct rwlock *)arch_load_wide(&spk_reader_slots[shard][column]);
            if (lock && readers_leave_slot(lock, shard) &&
                (cell_read(&lock->readers) & readers_region(shard)))
                spk_readers_add_to_count(lock);
        }
}
