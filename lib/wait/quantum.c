#include "quantum.h"

#include "base/checkers.h"
#include "base/shard.h"
#include "budget.h"

/* A turn has at least this many collisions, over which the cost of switching threads is spread. */
#define FEWEST_ARRIVALS 32

/* Stepping aside fails if the lock is released first, so it is worth a few tries. */
#define TRIES 4

/* Times are the clock's low bits. */
static union {
    struct turn {
        volatile uint32_t began;
        volatile uint32_t last_arrival;
        volatile uint32_t arrivals;
        volatile uint32_t tries;
    } turn;
    char padding[SHARD_BYTES];
} turns[SHARDS] LINE_ALIGNED;
RACES_BY_DESIGN(turns);

bool spk_turn_has_run_out(uint64_t now)
{
    struct turn *mine = &turns[own_shard()].turn;
    const uint64_t fair_after = setting(SETTING_FAIR_AFTER);
    const bool was_away = ((uint32_t)now - arch_load(&mine->last_arrival)) / 2 > fair_after;

    arch_store(&mine->last_arrival, (uint32_t)now);
    if (was_away || arch_load(&mine->tries) >= TRIES) {
        arch_store(&mine->began, (uint32_t)now);
        arch_store(&mine->arrivals, 0);
        arch_store(&mine->tries, 0);
    }
    if (own_add(&mine->arrivals, 1) <= FEWEST_ARRIVALS ||
        (uint32_t)now - arch_load(&mine->began) <= policy_turn(fair_after))
        return false;
    own_add(&mine->tries, 1);
    return true;
}
