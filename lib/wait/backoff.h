/*
 * What a thread remembers from one collision to the next, which decides how it begins a wait:
 *
 *   eagerly      it polls at once, since the lock usually comes back within a transfer or two
 *   backing off  the lock's cache line has been bouncing, so it lets the holder run alone
 *   in a crowd   it has lately met other spinners, so it joins them before it polls
 *
 * Threads that share a shard only garble each other's hints.
 */
#ifndef SPK_BACKOFF_H
#define SPK_BACKOFF_H

#include "base/compiler.h"
#include "base/shard.h"
#include "tuning.h"

struct backoff {
    volatile uint32_t crowded_waits; /* that are left, like the next */
    volatile uint32_t backoff_waits;
    volatile uint32_t level; /* the next verdict of bouncing earns 2^level waits that back off */
    volatile uint32_t collisions; /* since `judged_at` */
    volatile uint32_t judged_at;  /* the clock's low bits */
    volatile uint32_t releases;   /* that found spinners in the word */
    volatile uint32_t discount;   /* what such a wait takes off the longest backoff */
    char padding[SHARD_BYTES - 7 * sizeof(uint32_t)];
};

extern INTERNAL struct backoff spk_backoffs[SHARDS];

static inline struct backoff *own_backoff(void)
{
    return &spk_backoffs[own_shard()];
}

static inline bool backoff_is_eager(const struct backoff *backoff)
{
    return !arch_load(&backoff->crowded_waits) && !arch_load(&backoff->backoff_waits);
}

/* Counts an eager collision. If this returns true, time the polls for spk_backoff_judge(). */
static inline bool backoff_is_due_for_judging(struct backoff *backoff)
{
    return own_add(&backoff->collisions, 1) >= JUDGE_EVERY;
}

/* A producer that has just woken a consumer backs off less, since the consumer waits for more. */
static inline void backoff_note_awaited(struct backoff *backoff)
{
    const uint64_t discount = arch_load(&backoff->discount) + DISCOUNT_PER_SIGNAL;
    arch_store(&backoff->discount,
               (uint32_t)min_u64(discount, LONGEST_BACKOFF - DISCOUNT_PER_SIGNAL));
}

/* Call it right after a poll that began at `polled_at` and saw the lock free. */
void spk_backoff_judge(struct backoff *backoff, uint64_t polled_at);

#endif
