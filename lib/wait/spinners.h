/*
 * Only a few waiters spin on a lock at once, so each joins a count. While one spins, a sleeper
 * needs no wake-up: the spinners owe it one, and the last of them to leave makes good. All that is
 * laid out so that it can share a word with the lock:
 *
 *    31      22 21     14 13     8 7    4    3    2    0
 *   +----------+---------+--------+------+------+------+
 *   |  stamp   |         | count  |      | OWE  |      |     stamp: when a spinner last joined
 *   +----------+---------+--------+------+------+------+
 *
 * Nobody polls for longer than SPIN_MAX. So if the stamp is older than that, the counted spinners
 * have yielded, or were preempted or killed, and the count starts again from 0. A count that is too
 * low only wakes somebody early.
 */
#ifndef SPK_SPINNERS_H
#define SPK_SPINNERS_H

#include "os/copies.h"
#include "stamp.h"
#include "wait.h"

#define SPINNERS_OWE   (1U << 3)
#define SPINNERS_ONE   (1U << 8)
#define SPINNERS_COUNT (MOST_SPINNERS * SPINNERS_ONE)

static inline unsigned spinners_count(uint32_t bits)
{
    return (bits & SPINNERS_COUNT) / SPINNERS_ONE;
}

static inline unsigned spinners_awake(uint32_t bits, uint64_t now)
{
    const uint64_t longest = min_u64(setting(SETTING_SPIN_MAX) + 2 * STAMP_TICK, STAMP_RANGE / 2);
    return stamp_age(bits, now) > longest ? 0 : spinners_count(bits);
}

/* `bits` with one more spinner. The first to join in each period of 2^WAKE_EVERY_SHIFT ns clears
 * OWE and takes that wake-up on, so a stream of spinners cannot put it off for ever. */
static inline uint32_t spinners_joined(uint32_t bits, uint64_t now)
{
    if ((bits ^ stamp_at(now)) >> STAMP_SHIFT >> (WAKE_EVERY_SHIFT - STAMP_TICK_SHIFT))
        bits &= ~SPINNERS_OWE;
    return (bits & ~(STAMP_MASK | SPINNERS_COUNT)) | stamp_at(now) |
           (spinners_awake(bits, now) + 1) * SPINNERS_ONE;
}

static inline uint32_t spinners_left(uint32_t bits)
{
    return spinners_count(bits) > 1 ? bits - SPINNERS_ONE : bits & ~(SPINNERS_COUNT | SPINNERS_OWE);
}

enum join_result {
    JOIN_REFUSED,
    JOIN_CHANGED, /* the spinners were no longer `bits` */
    JOIN_APART,   /* another lock is using the table's entry, so this waiter spins uncounted */
    JOINED,
    JOINED_OWING /* the wake-up that the spinners owed is now this waiter's to make */
};

/* `owed` is ORed in: SPINNERS_OWE passes a wake-up that the waiter owes to the spinners. `holders`
 * is 1 if the lock's holder is still in the count, and raises the limit to match. */
enum join_result spk_spinners_join(struct wait *wait, volatile uint32_t *spinners, uint32_t bits,
                                   uint32_t owed, unsigned holders);

static inline bool spinners_include(const struct wait *wait)
{
    return wait->joined_at != 0;
}

static inline void spinners_note_leaving(struct wait *wait)
{
    wait->joined_at = 0;
}

/* In the process's table, which is for every lock whose spinners are not in its word. */
static inline struct spinners_entry *spinners_entry_of(const volatile void *lock)
{
    return &spk_common->spinners[hash_bits((uintptr_t)lock, SPINNERS_HASH_BITS)];
}

void spk_spinners_after_fork(void);

#endif
