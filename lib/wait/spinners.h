/*
 * A waiter needs a seat to spin, which bounds the spinners on one lock. The count lives in the top
 * half of a 32-bit cell, so that a shared lock can carry it in its own word:
 *
 *    31        22 21     16
 *   +------------+---------+
 *   |   stamp    |  taken  |      stamp: when a seat was last taken, in ticks of 2^16 ns
 *   +------------+---------+
 *
 * Nobody spins for longer than the largest budget, and a long spin renews the stamp. Once that is
 * older than the budget, or than half its range, whoever still has a seat was preempted or killed,
 * and the count starts again.
 */
#ifndef SPK_SEATS_H
#define SPK_SEATS_H

#include "arch.h"
#include "base/arithmetic.h"
#include "settings/table.h"

#define SEATS_ONE         (1U << 16)
#define SEATS_STAMP_SHIFT 22
#define SEATS_STAMP_MASK  1023U
#define SEATS_TICK_SHIFT  16
#define SEATS_RENEW_AFTER (4 * MILLISECOND)

static inline uint32_t seats_taken(uint32_t bits)
{
    return bits / SEATS_ONE & MOST_SPINNERS;
}

static inline bool seat_take(volatile uint32_t *cell, uint64_t limit, uint64_t now,
                             uint64_t longest_spin)
{
    const uint32_t tick = (uint32_t)(now >> SEATS_TICK_SHIFT);
    for (;;) {
        const uint32_t bits = arch_load(cell);
        /* A stamp one tick ahead comes from a waiter that read the clock just after us. */
        const uint32_t age = (tick + 1 - (bits >> SEATS_STAMP_SHIFT)) & SEATS_STAMP_MASK;
        const bool abandoned =
            age > min_u64((longest_spin >> SEATS_TICK_SHIFT) + 2, SEATS_STAMP_MASK / 2);
        const uint32_t taken = abandoned ? 0 : seats_taken(bits);
        if (taken >= limit || taken == MOST_SPINNERS)
            return false;
        if (arch_cas(cell, bits,
                     bits % SEATS_ONE + (taken + 1) * SEATS_ONE + (tick << SEATS_STAMP_SHIFT)))
            return true;
    }
}

/* A change by another waiter makes this fail, and the next renewal comes soon enough. */
static inline void seat_renew(volatile uint32_t *cell, uint64_t now)
{
    const uint32_t bits = arch_load(cell);
    const uint32_t stamp = (uint32_t)(now >> SEATS_TICK_SHIFT) << SEATS_STAMP_SHIFT;
    if (seats_taken(bits))
        (void)arch_cas(cell, bits, bits % (1U << SEATS_STAMP_SHIFT) + stamp);
}

static inline void seat_leave(volatile uint32_t *cell)
{
    uint32_t bits;
    do {
        bits = arch_load(cell);
    } while (seats_taken(bits) &&
             !arch_cas(cell, bits, seats_taken(bits) == 1 ? bits % SEATS_ONE : bits - SEATS_ONE));
}

#endif
