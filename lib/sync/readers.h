/*
 * The readers of a reader-writer lock. Each hold is either in the lock's count or, once readers of
 * a private lock have overlapped, in a slot of the reader table.
 *
 *      31    10 9   6     5         4        3         2         1         0
 *     +--------+-----+---------+--------+---------+----------+--------+----------+
 *     | count  |  0  | READING | PURGED | PURGING | IN_TABLE | PARKED | DRAINING |
 *     +--------+-----+---------+--------+---------+----------+--------+----------+
 *
 *   DRAINING  a writer has the mutex, and is waiting for the count to reach 0
 *   PARKED    it is asleep on this word
 *   IN_TABLE  readers may use slots, until the next writer. Only a reader with a hold sets it.
 *   PURGING   one reader has begun to clear the slots left by an earlier lock at this address
 *   PURGED    it has finished. Without this bit slots are ignored, so zeroing the word forgets
 *             every hold.
 *   READING   readers had the lock last. A reader with a hold sets it, and a writer must clear it
 *             to get the lock. So it proves that no writer has. The count does not prove that,
 *             since it includes readers that are about to back out.
 *
 * Holds are anonymous: a release gives up any one. A writer moves those in slots to the count, so
 * it has only the count to wait for. Shared locks live in files and meet older processes, so their
 * bits 2 to 9 stay 0, and the other positions never change.
 */
#ifndef SPK_READERS_H
#define SPK_READERS_H

#include SPINPARK_NATIVE_WORD

#include "mutex.h"
#include "os/cell.h"
#include "reader_table.h"

#define READERS_DRAINING 1U
#define READERS_PARKED   2U
#define READERS_IN_TABLE 4U
#define READERS_PURGING  8U
#define READERS_PURGED   16U
#define READERS_READING  32U
#define READERS_ONE      (1U << 10)
#define READERS_FULL     (1U << 31) /* which leaves room for what a writer moves here */

/* To close the table takes the mutex, which holds up other readers. */
#define SEARCHES_BEFORE_CLOSING 64

struct rwlock {
    word_t mutex; /* first, so that the diagnostics know the lock by its own address */
    struct cell readers;
};

static inline bool is_shared(struct rwlock *lock)
{
    return word_queue(&lock->mutex, word_read(&lock->mutex)).shared;
}

static inline struct reader own_reader(struct rwlock *lock)
{
    return reader_at(lock, is_shared(lock));
}

static inline struct os_queue readers_queue(struct rwlock *lock)
{
    return (struct os_queue){&lock->readers.bits, is_shared(lock), true, NULL, 0};
}

static inline bool shows_no_hold(uint32_t bits)
{
    return bits < READERS_ONE && !(bits & READERS_IN_TABLE);
}

/* Only a hint, since holds move between slots and the count. */
static bool has_readers(struct rwlock *lock)
{
    const uint32_t bits = cell_read(&lock->readers);
    return bits >= READERS_ONE || ((bits & READERS_IN_TABLE) && spk_slot_find(lock, NULL));
}

/* Returns the word as it was. */
static uint32_t readers_change(struct rwlock *lock, uint32_t added, uint32_t set, uint32_t cleared)
{
    uint32_t bits;

    do {
        bits = cell_read(&lock->readers);
    } while (!cell_swap(&lock->readers, bits, ((bits + added) | set) & ~cleared));
    return bits;
}

/* Lets readers use slots. For a reader that holds the lock, and found another in the count. */
static OUT_OF_LINE void readers_open_table(struct rwlock *lock, uint32_t bits)
{
    if (!WORD_HAS_CAS || is_shared(lock) || !arch_load(&spk_common->is_common))
        return;
    if (!(bits & READERS_PURGED)) {
        if (readers_change(lock, 0, READERS_PURGING, 0) & READERS_PURGING)
            return;
        spk_slots_purge(lock);
    }
    (void)readers_change(lock, 0, READERS_PURGED | READERS_IN_TABLE, 0);
}

/* Moves every hold from its slot to the count. For the mutex's holder. It adds to the count before
 * it clears the slot, so a reader that releases meanwhile always finds a hold. */
static OUT_OF_LINE void readers_gather(struct rwlock *lock)
{
    bool has_spare = false;
    uint32_t bits;
    uint32_t spare;

    for (struct reader_row *row = NULL; (row = spk_slot_find(lock, row)) != NULL;) {
        if (!has_spare)
            (void)readers_change(lock, READERS_ONE, 0, 0);
        has_spare = !slot_leave(row, lock);
    }
    do {
        bits = cell_read(&lock->readers);
        spare = has_spare && bits >= READERS_ONE ? READERS_ONE : 0;
    } while (!cell_swap(&lock->readers, bits, (bits - spare) & ~READERS_IN_TABLE));
}

/* ---- Giving up a hold. Each is the last access to the lock if it succeeds. ---- */

/* A writer that this table does not know of may sleep in the queue of another copy. */
static bool wake_would_reach_writer(struct os_queue queue)
{
    return spk_os_sees_all_sleepers(queue) &&
           (spk_os_joins_copies() || handoff_is_requested(queue.word));
}

/* For whoever has cleared PARKED. A writer that is neither asleep, nor awake in this process, is
 * taken for dead. */
static bool wake_finds_no_writer(struct os_queue queue)
{
    spk_count(COUNT_WAKES);
    return !spk_os_wake_all(queue) && wake_would_reach_writer(queue) &&
           !requester_is(queue.word, REQUESTER_AWAKE);
}

/* Also clears PARKED, and wakes the writer. If that is taken for dead, an expired handoff lets
 * evict_writer() free its mutex at once. */
static OUT_OF_LINE bool readers_swap_and_wake(struct rwlock *lock, uint32_t bits, uint32_t desired)
{
    const int saved_errno = errno;
    const struct os_queue queue = readers_queue(lock);

    if (!cell_swap(&lock->readers, bits, desired & ~READERS_PARKED))
        return false;
    if ((bits & READERS_PARKED) && wake_finds_no_writer(queue) && (desired & READERS_DRAINING))
        handoff_begin(queue.word, 0);
    errno = saved_errno;
    return true;
}

static inline bool readers_leave_count(struct rwlock *lock, uint32_t bits)
{
    if (UNLIKELY((bits & READERS_PARKED) && bits / READERS_ONE == 1))
        return readers_swap_and_wake(lock, bits, bits - READERS_ONE);
    return bits >= READERS_ONE && cell_swap(&lock->readers, bits, bits - READERS_ONE);
}

/*
 * For a reader that found no hold in its slot or the count. Holds are anonymous, so another thread
 * may have released that one, and this releases any other. A search of the slots can miss a hold
 * that is moving. So it returns EPERM only once IN_TABLE is clear and the count is 0.
 */
static OUT_OF_LINE int readers_leave_anywhere(struct rwlock *lock)
{
    for (unsigned searches = 1;; searches++) {
        light_fence(); /* pairs with slot_leave() in the thread that took this one's hold */
        const uint32_t bits = cell_read(&lock->readers);
        if (readers_leave_count(lock, bits))
            return 0;
        if (bits >= READERS_ONE)
            continue;
        if (!(bits & READERS_IN_TABLE))
            return EPERM;
        struct reader_row *row = spk_slot_find(lock, NULL);
        if (row && slot_leave(row, lock))
            return 0;
        if (!row && searches >= SEARCHES_BEFORE_CLOSING && try_quietly(&lock->mutex)) {
            const int saved_errno = errno;
            readers_gather(lock);
            release_and_wake(&lock->mutex, false);
            errno = saved_errno;
        }
    }
}

/*
 * Tries the caller's slot before the count. A reader that backs out may have filled its slot after
 * a writer searched it. If it took from the count instead, a real reader's hold would be left only
 * in that slot, where the writer would miss it.
 */
static ALWAYS_INLINE int readers_leave(struct rwlock *lock, struct reader_row *row)
{
    const uint32_t bits = cell_read(&lock->readers);

    if (((bits & READERS_PURGED) && slot_leave(row, lock)) || readers_leave_count(lock, bits))
        return 0;
    return readers_leave_anywhere(lock);
}

#endif
