/* The process's totals, behind spinpark_stats(). Only contended paths count anything. */
#ifndef SPK_COUNTERS_H
#define SPK_COUNTERS_H

#include "base/compiler.h"
#include "base/shard.h"

enum counter {
    COUNT_SPIN_WINS,
    COUNT_PARKED_WINS,
    COUNT_PARKS,
    COUNT_WAKES,
    COUNT_RESCUES,
    COUNT_TIMEOUTS,
    COUNTERS
};

void spk_count(enum counter counter);

void spk_counters_after_fork(void);

/*
 * A win is counted while the lock is held, where an atomic or a cache miss would delay everyone. So
 * the waiter claims its shard just before its attempt, and then counts with plain stores. If the
 * shard is claimed already, the win goes to a spare one, atomically.
 */
struct counter_shard {
    volatile uintptr_t counts[COUNTERS];
    volatile uint32_t claimed;
    char padding[SHARD_BYTES - COUNTERS * sizeof(uintptr_t) - sizeof(uint32_t)];
};

extern INTERNAL struct counter_shard spk_counter_shards[SHARDS + 1];

/* For a count that has wrapped, as it can where pointers have 32 bits. */
void spk_count_wrap(enum counter counter);

/* NULL if it is claimed already. */
static inline struct counter_shard *claim_counter_shard(void)
{
    struct counter_shard *shard = &spk_counter_shards[own_shard()];
    /* Pairs with the release in count_win(). */
    return arch_cas_acquire(&shard->claimed, 0, 1) ? shard : NULL;
}

/* Gives up the claim, whether or not the attempt won. */
static inline void count_win(struct counter_shard *shard, enum counter counter, bool won)
{
    if (!shard) {
        if (won)
            spk_count(counter);
        return;
    }
    const uintptr_t count = arch_load_wide(&shard->counts[counter]) + won;
    arch_store_wide(&shard->counts[counter], count);
    arch_store_release(&shard->claimed, 0); /* pairs with claim_counter_shard() */
    if (UNLIKELY(won && count == 0))
        spk_count_wrap(counter);
}

#endif
