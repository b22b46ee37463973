/*
 * Lets the readers of a private pthread_rwlock_t use the table of readers, and leave the lock's
 * cache line alone. While the table is open to a lock, it holds that lock for reading, in glibc's
 * count and many times over. So at all times
 *
 *     read locks held  =  glibc's count  -  the table's share  +  slots that name the lock
 *
 * and holds are anonymous, as glibc's are. Whoever finds no slot of its own to clear releases one
 * from the count, as glibc's own code does, and the share is so large that the count stays above 0.
 * A writer closes the table: it adds the slots to the count and takes the share out. From then on
 * the lock is an ordinary one, so preference, nested reads and timeouts are glibc's business.
 *
 * The state lies in the lock's padding, which initialising it clears:
 *
 *    31       3      2          1       0
 *   +----------+----------+---------+------+
 *   | sleepers | SWEEPING |  SWEPT  | OPEN |
 *   +----------+----------+---------+------+
 *
 *   SWEPT     no slot is left from an earlier lock at this address
 *   sleepers  writers that wait in glibc, and so could not close the table if it opened
 */
#ifndef SPK_PRELOAD_RWLOCK_READERS_H
#define SPK_PRELOAD_RWLOCK_READERS_H

#include "base/bits.h"
#include "glibc/rwlock.h"
#include "libc.h"
#include "sync/reader_table.h"

#define TABLE_OPEN     1U
#define TABLE_SWEPT    2U
#define TABLE_SWEEPING 4U
#define ONE_SLEEPER    8U

#define TABLE_SHARE (2U * READER_ROWS)

/*
 * The table opens when reads have moved between threads this often without a write. Closing it
 * looks at every row in use, so it takes one more move for each.
 */
#ifndef OPENS_AFTER
#define OPENS_AFTER (32 + min_u64(arch_load(&spk_common->rows_dealt), READER_ROWS))
#endif

#define READER_BITS 16

static inline volatile uint32_t *count_of(pthread_rwlock_t *lock)
{
    return glibc_rwlock_count(lock);
}

static inline volatile uint32_t *state_of(pthread_rwlock_t *lock)
{
    return glibc_rwlock_first_padding(lock);
}

/* A hint: how often reads have moved, above a hash of the latest reader. */
static inline volatile uint32_t *moves_of(pthread_rwlock_t *lock)
{
    return glibc_rwlock_second_padding(lock);
}

static inline bool table_is_open(pthread_rwlock_t *lock)
{
    return (arch_load(state_of(lock)) & TABLE_OPEN) != 0;
}

/* Clears the slots that name the lock, and returns how many they were. */
static inline uint32_t gather_slots(const pthread_rwlock_t *lock)
{
    uint32_t cleared = 0;

    for (struct reader_row *row = NULL; (row = spk_slot_find(lock, row)) != NULL;)
        cleared += slot_leave(row, lock);
    light_fence(); /* pairs with slot_leave() */
    return cleared;
}

/* ---- Readers ---- */

/* For a reader that has seen the table open. */
static inline bool table_enter(pthread_rwlock_t *lock)
{
    struct reader_row *row = own_row();

    if (!slot_enter(row, lock))
        return false;
    light_fence(); /* after an atomic, this is a full one; pairs with table_close() */

    /* If the slot is gone, a writer has counted it, or a reader has left its own hold instead. */
    const bool is_in = LIKELY(table_is_open(lock)) || !slot_leave(row, lock);
    light_fence(); /* pairs with the release in table_open() */
    return is_in;
}

/* For a reader that has seen the table open. */
static inline bool table_leave_slot(pthread_rwlock_t *lock)
{
    return slot_leave(own_row(), lock);
}

/* For a reader that holds the lock in glibc's count. */
static inline void table_open(pthread_rwlock_t *lock)
{
    if (arch_load(state_of(lock)) == 0 && arch_cas(state_of(lock), 0, TABLE_SWEEPING)) {
        spk_slots_purge(lock);
        (void)add_with_release(state_of(lock), TABLE_SWEPT - TABLE_SWEEPING);
    }
    if (arch_load(state_of(lock)) != TABLE_SWEPT)
        return;
    (void)add_with_release(count_of(lock), TABLE_SHARE * GLIBC_ONE_READER);
    if (!arch_cas_release(state_of(lock), TABLE_SWEPT, TABLE_SWEPT | TABLE_OPEN))
        (void)add_with_release(count_of(lock), -TABLE_SHARE * GLIBC_ONE_READER);
}

/* Returns whether it is time to open the table. */
static inline bool note_counted_read(pthread_rwlock_t *lock)
{
    const uint32_t moves = arch_load(moves_of(lock));
    const uint32_t reader = hash_bits(own_identity(), READER_BITS);

    if (LIKELY(moves % (1U << READER_BITS) == reader))
        return false;
    const uint32_t count = (moves >> READER_BITS) + 1;
    const bool is_time = count >= OPENS_AFTER;
    arch_store(moves_of(lock), (is_time ? 0 : count << READER_BITS) | reader);
    return is_time;
}

/* ---- Writers ---- */

static inline void note_write(pthread_rwlock_t *lock)
{
    if (UNLIKELY(arch_load(moves_of(lock)) >> READER_BITS))
        arch_store(moves_of(lock), 0);
}

/* Whether the table is open and the lock is held. If so, a try need not close the table, which a
 * fork could leave half done. */
static inline bool table_has_readers(pthread_rwlock_t *lock)
{
    if (!table_is_open(lock))
        return false;

    uint32_t holds = arch_load(count_of(lock)) / GLIBC_ONE_READER;
    for (struct reader_row *row = NULL; (row = spk_slot_find(lock, row)) != NULL;)
        holds++;
    return holds > TABLE_SHARE;
}

/* Does nothing if another writer has begun to. The share keeps every writer out meanwhile. */
static inline void table_close(pthread_rwlock_t *lock)
{
    uint32_t state;

    do {
        state = arch_load(state_of(lock));
        if (!(state & TABLE_OPEN))
            return;
    } while (!arch_cas(state_of(lock), state, state - TABLE_OPEN));
    arch_fence(); /* pairs with table_enter() */

    const uint32_t holds = gather_slots(lock);

    /* The last of the share goes through glibc, which may have a writer to wake. */
    (void)add_with_release(count_of(lock), (holds + 1 - TABLE_SHARE) * GLIBC_ONE_READER);
    (void)GLIBC(pthread_rwlock_unlock)(lock);
}

/* A writer brackets a call of glibc that may block with these two. */
static inline void table_keep_closed(pthread_rwlock_t *lock)
{
    (void)add_with_release(state_of(lock), ONE_SLEEPER);
    table_close(lock);
}

static inline void table_let_open(pthread_rwlock_t *lock)
{
    (void)add_with_release(state_of(lock), -ONE_SLEEPER);
}

#endif
