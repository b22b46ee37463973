/*
 * The readers of a reader-writer lock. Each hold is either in the lock's count or, once readers of
 * a private lock have overlapped, in a slot on a cache line of the thread's own.
 *
 *      31    10 9       2     1         0
 *     +--------+---------+--------+----------+
 *     | count  | regions | PARKED | DRAINING |
 *     +--------+---------+--------+----------+
 *
 *   regions   the eighths of the table in which the lock may have slots, until the next write
 *   DRAINING  a writer has the mutex, and is waiting for the count to reach 0
 *   PARKED    it is asleep on this word
 *
 * Holds are anonymous: a release gives up any one. A writer moves those in slots to the count, so
 * it has only the count to wait for. Shared locks live in files and meet older processes, so these
 * positions never change.
 */
#ifndef SPK_READERS_H
#define SPK_READERS_H

#include SPINPARK_NATIVE_WORD

#include "base/shard.h"
#include "word/cell.h"

#define READERS_DRAINING 1U
#define READERS_PARKED   2U
#define READERS_REGIONS  (255U << 2)
#define READERS_ONE      (1U << 10)
#define READERS_FULL     (1U << 31) /* which leaves room for what a writer moves here */

#define SHARDS_IN_REGION (SHARDS / 8)
#define COLUMN_BITS      3
#define READER_HASH_BITS 12

struct rwlock {
    word_t mutex; /* first, so that the diagnostics know the lock by its own address */
    struct cell readers;
};

/* Each holds a lock's address, or 0. The thread picks the row, and the lock the column. */
extern INTERNAL volatile uintptr_t spk_reader_slots[SHARDS][SHARD_BYTES / sizeof(uintptr_t)];

/* Rows are dealt in turn, since a hash would give half of 128 threads another's. 0 is none yet. */
extern INTERNAL volatile uint32_t spk_reader_rows[1 << READER_HASH_BITS];

uint32_t spk_readers_deal_row(volatile uint32_t *row);

static inline uint32_t readers_own_shard(void)
{
    volatile uint32_t *row = &spk_reader_rows[own_hash(READER_HASH_BITS)];
    const uint32_t dealt = arch_load(row);
    return (LIKELY(dealt) ? dealt : spk_readers_deal_row(row)) % SHARDS;
}

static inline volatile uintptr_t *readers_slot(const struct rwlock *lock, uint32_t shard)
{
    return &spk_reader_slots[shard][hash_bits((uintptr_t)lock, COLUMN_BITS)];
}

static inline uint32_t readers_region(uint32_t shard)
{
    return 1U << (2 + shard / SHARDS_IN_REGION);
}

static inline struct os_queue readers_queue(struct rwlock *lock)
{
    const struct os_queue queue = {.word = &lock->readers.bits,
                                   .shared =
                                       word_queue(&lock->mutex, word_read(&lock->mutex)).shared,
                                   .is_unchained = true};
    return queue;
}

/* ---- Adding a hold ---- */

static inline bool readers_enter_slot(struct rwlock *lock, uint32_t shard)
{
    return arch_cas_wide(readers_slot(lock, shard), 0, (uintptr_t)lock);
}

/* A reader that meets another opens its region. Fails if the word is no longer `bits`. */
static inline bool readers_enter_count(struct rwlock *lock, uint32_t shard, uint32_t bits)
{
    const bool opens = UNLIKELY(bits != 0) && WORD_HAS_CAS && !readers_queue(lock).shared;
    return cell_swap(&lock->readers, bits,
                     (bits + READERS_ONE) | (opens ? readers_region(shard) : 0));
}

/* ---- Giving one up. Each is the last access to the lock if it succeeds. ---- */

/* Also clears PARKED, and wakes whoever slept on it. Keeps errno. */
bool spk_readers_swap_and_wake(struct rwlock *lock, uint32_t bits, uint32_t desired);

/* For a thread whose own hold another has given up. Returns EPERM if there is evidently none. */
int spk_readers_leave_anywhere(struct rwlock *lock);

static inline bool readers_leave_slot(struct rwlock *lock, uint32_t shard)
{
    volatile uintptr_t *slot = readers_slot(lock, shard);

    if (arch_load_wide(slot) != (uintptr_t)lock)
        return false;
    light_fence(); /* pairs with the fence in spk_readers_gather() */
    return arch_cas_wide(slot, (uintptr_t)lock, 0);
}

static inline bool readers_leave_count(struct rwlock *lock, uint32_t bits)
{
    if (UNLIKELY((bits & READERS_PARKED) && bits / READERS_ONE == 1))
        return spk_readers_swap_and_wake(lock, bits, bits - READERS_ONE);
    return bits >= READERS_ONE && cell_swap(&lock->readers, bits, bits - READERS_ONE);
}

/*
 * A reader that backs out must try its own slot first. A writer may have looked there already, so
 * what is left in it must not come to stand for a reader that is inside.
 */
static inline int readers_leave(struct rwlock *lock, uint32_t shard)
{
    if (readers_leave_slot(lock, shard) ||
        LIKELY(readers_leave_count(lock, cell_read(&lock->readers))))
        return 0;
    return spk_readers_leave_anywhere(lock);
}

/* ---- For the mutex's holder ---- */

void spk_readers_add_to_count(struct rwlock *lock);

/* Moves the holds in these regions to the count, and closes the regions. */
void spk_readers_gather(struct rwlock *lock, uint32_t regions);

void spk_readers_after_fork(void);

#endif
