#include "counters.h"

#include "arch.h"
#include "base/checkers.h"
#include "spinpark.h"

#include <string.h>

/* Sharded by thread, so that counting contention adds none. The last is the spare for wins. */
struct counter_shard spk_counter_shards[SHARDS + 1] LINE_ALIGNED;
RACES_BY_DESIGN(spk_counter_shards);

/* How often a shard has wrapped, which happens only where pointers have 32 bits. */
static volatile uintptr_t wraps[COUNTERS];

static uintptr_t increment(volatile uintptr_t *cell)
{
    uintptr_t count;
    do {
        count = arch_load_wide(cell);
    } while (!arch_cas_wide(cell, count, count + 1));
    return count + 1;
}

void spk_count(enum counter counter)
{
    const bool is_win = counter == COUNT_SPIN_WINS || counter == COUNT_PARKED_WINS;
    if (increment(&spk_counter_shards[is_win ? SHARDS : own_shard()].counts[counter]) == 0)
        spk_count_wrap(counter);
}

void spk_count_wrap(enum counter counter)
{
    increment(&wraps[counter]);
}

static uint64_t total(enum counter counter)
{
    uint64_t sum = arch_load_wide(&wraps[counter]) * ((uint64_t)UINTPTR_MAX + 1);
    for (size_t i = 0; i <= SHARDS; i++)
        sum += arch_load_wide(&spk_counter_shards[i].counts[counter]);
    return sum;
}

EXPORTED int spinpark_stats(spinpark_stats_t *stats, size_t size)
{
    spinpark_stats_t known;
    known.spin_wins = total(COUNT_SPIN_WINS);
    known.contended = known.spin_wins + total(COUNT_PARKED_WINS);
    known.parks = total(COUNT_PARKS);
    known.wakes = total(COUNT_WAKES);
    known.rescues = total(COUNT_RESCUES);
    known.timeouts = total(COUNT_TIMEOUTS);

    memset(stats, 0, size);
    memcpy(stats, &known, size < sizeof known ? size : sizeof known);
    return 0;
}

void spk_counters_after_fork(void)
{
    for (size_t shard = 0; shard <= SHARDS; shard++) {
        for (size_t i = 0; i < COUNTERS; i++)
            arch_store_wide(&spk_counter_shards[shard].counts[i], 0);
        arch_store(&spk_counter_shards[shard].claimed, 0);
    }
    for (size_t i = 0; i < COUNTERS; i++)
        arch_store_wide(&wraps[i], 0);
}
