/*
 * Only a few waiters spin on a lock, each in a slot. While one does, a sleeper needs no wake-up:
 * the duty to wake is left with the spinners, and the last to leave inherits it. All that is one
 * cell, laid out so that it can share a word with the lock:
 *
 *    31      22 21     14 13     8 7    4    3    2    0
 *   +----------+---------+--------+------+------+------+
 *   |  stamp   |         | count  |      | DUTY |      |     stamp: when a slot was last taken
 *   +----------+---------+--------+------+------+------+
 *
 * Nobody spins for longer than the budget, so under an older stamp whoever has a slot was preempted
 * or killed, and the count starts again. A count that is too low only hands the duty over early.
 */
#ifndef SPK_SPINNERS_H
#define SPK_SPINNERS_H

#include "os/os.h"
#include "settings/settings.h"
#include "stamp.h"
#include "tuning.h"

#define SPINNERS_DUTY  (1U << 3)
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

/* For a holder, which cannot afford the clock at every release. */
bool spk_spinners_look_dead(uint32_t bits);

/* A joiner takes the duty on itself if the last one joined in an earlier period. */
static inline uint32_t spinners_joined(uint32_t bits, uint64_t now)
{
    if ((bits ^ stamp_at(now)) >> STAMP_SHIFT >> (WAKE_EVERY_SHIFT - STAMP_TICK_SHIFT))
        bits &= ~SPINNERS_DUTY;
    return (bits & ~(STAMP_MASK | SPINNERS_COUNT)) | stamp_at(now) |
           (spinners_awake(bits, now) + 1) * SPINNERS_ONE;
}

static inline uint32_t spinners_left(uint32_t bits)
{
    return spinners_count(bits) > 1 ? bits - SPINNERS_ONE
                                    : bits & ~(SPINNERS_COUNT | SPINNERS_DUTY);
}

/*
 * Only a lock that processes share needs the cell in its word. For the rest it is in a table, and
 * waiters without a slot sleep at a gate beside it, where they leave the lock's cache line alone.
 * Whoever inherits the duty opens the gate at once, so locks with one hash can share an entry.
 */
volatile uint32_t *spk_spinners_cell(const volatile void *word);

/* For a new spinner. Waiters for any other lock then stay away from the gate. */
void spk_spinners_note_lock(const volatile void *word);

/* Call this before setting DUTY. Fails if the spinners seem to be another lock's. */
bool spk_spinners_find_gate(const volatile void *word, struct os_queue *gate, uint32_t *expected);

/* For whoever has cleared DUTY, and must then wake one sleeper on the queue that this returns. */
struct os_queue spk_spinners_open_gate(const volatile void *word);

void spk_spinners_after_fork(void);

#endif
