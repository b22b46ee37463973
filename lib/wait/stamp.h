/*
 * A time that fits in the top ten bits of a word. It ticks every 2^16 ns and wraps every 67 ms, so
 * a very old stamp can look new, and only a hint can rest on it.
 */
#ifndef SPK_STAMP_H
#define SPK_STAMP_H

#include "base/arithmetic.h"

#define STAMP_SHIFT      22
#define STAMP_MASK       (UINT32_MAX << STAMP_SHIFT)
#define STAMP_TICK_SHIFT 16
#define STAMP_TICK       (UINT64_C(1) << STAMP_TICK_SHIFT)
#define STAMP_RANGE      (STAMP_TICK << (32 - STAMP_SHIFT))

static inline uint32_t stamp_at(uint64_t now)
{
    return (uint32_t)(now >> STAMP_TICK_SHIFT) << STAMP_SHIFT;
}

/* In whole ticks. A stamp one tick ahead comes from a thread that read the clock just after us. */
static inline uint64_t stamp_age(uint32_t bits, uint64_t now)
{
    const uint32_t ticks = (stamp_at(now + STAMP_TICK) - (bits & STAMP_MASK)) >> STAMP_SHIFT;
    return ticks ? (ticks - 1) * STAMP_TICK : 0;
}

/* The same ticks in a word of their own, which wraps in three days. */
static inline uint32_t ticks_at(uint64_t now)
{
    return (uint32_t)(now >> STAMP_TICK_SHIFT);
}

/* Another thread may have read the clock after us, so its time can be a little ahead. */
static inline uint64_t ticks_age(uint32_t ticks, uint64_t now)
{
    const uint32_t passed = ticks_at(now) - ticks;
    return passed < UINT32_MAX - ticks_at(SECOND) ? passed * STAMP_TICK : 0;
}

#endif
