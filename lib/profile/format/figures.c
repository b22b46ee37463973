#include "figures.h"

#include "base/arithmetic.h"
#include "base/compiler.h"
#include "shared.h"

static unsigned bucket_of(uint64_t waited)
{
    const unsigned highest_bit = 63 - (unsigned)__builtin_clzll(waited | 32);
    return (unsigned)min_u64(highest_bit - 5, BUCKETS - 1);
}

static ALWAYS_INLINE void increase(uint64_t *cell, uint64_t amount, bool alone)
{
    if (alone)
        STORE(*cell, LOAD(*cell) + amount);
    else if (amount)
        ADD(*cell, amount);
}

static ALWAYS_INLINE void raise_to(uint64_t *cell, uint64_t value)
{
    uint64_t seen = LOAD(*cell);
    while (seen < value && !CLAIM(*cell, seen, value))
        seen = LOAD(*cell);
}

static ALWAYS_INLINE void count(struct figures *figures, const struct wait *wait, bool alone)
{
    increase(wait->acquired ? &figures->contended : &figures->timeouts, 1, alone);
    increase(&figures->histogram[bucket_of(wait->length)], 1, alone);
    increase(&figures->total_wait, wait->length, alone);
    raise_to(&figures->worst_wait, wait->length);
    if (wait->parks) {
        increase(&figures->parks, wait->parks, alone);
        increase(&figures->parked_wins, wait->acquired, alone);
    }
    if (wait->budget)
        STORE(figures->budget, wait->budget);
}

void spk_figures_count(struct figures *figures, const struct wait *wait)
{
    count(figures, wait, false);
}

void spk_figures_count_alone(struct figures *figures, const struct wait *wait)
{
    count(figures, wait, true);
}

void spk_figures_add(struct figures *sum, const struct figures *part)
{
    /* A wait that is being counted meanwhile may be seen in part. */
    increase(&sum->parked_wins, LOAD(part->parked_wins), false);
    increase(&sum->contended, LOAD(part->contended), false);
    increase(&sum->timeouts, LOAD(part->timeouts), false);
    increase(&sum->parks, LOAD(part->parks), false);
    increase(&sum->total_wait, LOAD(part->total_wait), false);
    raise_to(&sum->worst_wait, LOAD(part->worst_wait));
    if (LOAD(part->budget))
        STORE(sum->budget, LOAD(part->budget));
    for (size_t i = 0; i < BUCKETS; i++)
        increase(&sum->histogram[i], LOAD(part->histogram[i]), false);
}

void spk_figures_clear(struct figures *figures)
{
    uint64_t *cells = (uint64_t *)figures;
    for (size_t i = 0; i < sizeof *figures / sizeof *cells; i++)
        STORE(cells[i], 0);
}

uint64_t spk_bucket_bound(const struct figures *figures, unsigned bucket)
{
    return bucket < BUCKETS - 1 ? UINT64_C(64) << bucket : time_after(figures->worst_wait, 1);
}

uint64_t spk_percentile(const struct figures *figures, unsigned hundredths)
{
    uint64_t below = 0;

    for (unsigned bucket = 0; bucket < BUCKETS - 1; bucket++) {
        below += figures->histogram[bucket];
        if (below * 100 >= waits_in(figures) * hundredths)
            return min_u64(spk_bucket_bound(figures, bucket), figures->worst_wait);
    }
    return figures->worst_wait;
}
