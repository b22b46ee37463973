#include "tally.h"

#include "base/arithmetic.h"
#include "shared.h"

#include <sched.h>
#include <unistd.h>

#define ALL_LANES  8192
#define MOST_LANES 64  /* for one tally; further CPUs share them */
#define BUSY_AFTER 256 /* waits */

static struct tally lane_pool[ALL_LANES];
static bool set_is_taken[ALL_LANES]; /* by its first lane */
static size_t set_size = 1;          /* a power of two */

void spk_tally_start(void)
{
    const long cpus = sysconf(_SC_NPROCESSORS_CONF);
    while ((long)set_size < cpus && set_size < MOST_LANES)
        set_size *= 2;
}

/* ---- Lanes ---- */

static void give_back(const struct tally *lanes)
{
    PUBLISH(set_is_taken[lanes - lane_pool], false);
}

static void take_lanes(struct tally *whole, struct tally **lanes)
{
    for (size_t set = 0; set < ALL_LANES; set += set_size) {
        if (LOAD(set_is_taken[set]) || !CLAIM(set_is_taken[set], false, true))
            continue;
        struct tally *taken = &lane_pool[set];
        for (size_t i = 0; i < set_size; i++)
            STORE(taken[i].whole, whole);
        if (!CLAIM(*lanes, NULL, taken))
            give_back(taken);
        return;
    }
}

struct tally *spk_tally_choose(struct tally *whole, struct tally **lanes)
{
    struct tally *set = OBSERVE(*lanes);
    if (set)
        return &set[(size_t)sched_getcpu() & (set_size - 1)];
    if (LOAD(whole->figures.contended) % BUSY_AFTER == BUSY_AFTER - 1)
        take_lanes(whole, lanes);
    return whole;
}

/* ---- Counting ---- */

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

static ALWAYS_INLINE void count(struct figures *figures, bool acquired, uint64_t waited,
                                unsigned parks, bool alone)
{
    increase(acquired ? &figures->contended : &figures->timeouts, 1, alone);
    increase(&figures->histogram[bucket_of(waited)], 1, alone);
    increase(&figures->total_wait, waited, alone);
    raise_to(&figures->worst_wait, waited);
    if (parks) {
        increase(&figures->parks, parks, alone);
        increase(&figures->parked_wins, acquired, alone);
    }
}

void spk_tally_count(struct tally *tally, bool acquired, uint64_t waited, unsigned parks,
                     uint64_t budget)
{
    struct tally *whole = LOAD(tally->whole);

    if (LIKELY(whole && acquired)) {
        count(&tally->figures, true, waited, parks, true);
        /* The budget is on a line that all CPUs share, so it is only sampled. */
        if (!parks && LOAD(tally->figures.contended) % BUSY_AFTER != 0)
            return;
    } else {
        whole = whole ? whole : tally;
        count(&whole->figures, acquired, waited, parks, false);
    }
    if (budget) /* a wait that ended at the first look was given none */
        STORE(whole->figures.budget, budget);
}

/* ---- Reading and clearing ---- */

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

void spk_tally_sum(struct figures *sum, const struct tally *whole, const struct tally *lanes)
{
    spk_figures_add(sum, &whole->figures);
    for (size_t i = 0; lanes && i < set_size; i++)
        spk_figures_add(sum, &lanes[i].figures);
}

static void zero(struct figures *figures)
{
    uint64_t *cells = (uint64_t *)figures;
    for (size_t i = 0; i < sizeof *figures / sizeof *cells; i++)
        STORE(cells[i], 0);
}

void spk_tally_clear(struct tally *whole, struct tally **lanes)
{
    struct tally *set = OBSERVE(*lanes);

    zero(&whole->figures);
    if (set && CLAIM(*lanes, set, NULL)) {
        for (size_t i = 0; i < set_size; i++)
            zero(&set[i].figures);
        give_back(set);
    }
}
