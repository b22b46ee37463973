/* The figures of a set of waits. */
#ifndef SPK_PROFILE_FIGURES_H
#define SPK_PROFILE_FIGURES_H

#include <stdbool.h>
#include <stdint.h>

/* Bucket i holds waits below 2^(i + 6) ns that fit no earlier one. The last has no bound. */
#define BUCKETS 32

struct figures {
    uint64_t contended;   /* waits that ended with the lock */
    uint64_t parked_wins; /* those of them that parked */
    uint64_t timeouts;
    uint64_t parks;
    uint64_t total_wait;
    uint64_t worst_wait;
    uint64_t budget;             /* a recent one */
    uint64_t histogram[BUCKETS]; /* timeouts too */
};

struct wait {
    bool acquired;
    unsigned parks;
    uint64_t length;
    uint64_t budget; /* 0 if it was given none */
};

/* Any number of threads may call these at once on the same figures. */
void spk_figures_count(struct figures *figures, const struct wait *wait);
void spk_figures_add(struct figures *sum, const struct figures *part);
void spk_figures_clear(struct figures *figures);

/* With plain stores, for figures that a lock guards. */
void spk_figures_count_alone(struct figures *figures, const struct wait *wait);

/* A time that this many hundredths of the waits did not exceed: too high by at most double. */
uint64_t spk_percentile(const struct figures *figures, unsigned hundredths);

/* Every wait in the bucket was shorter than this. */
uint64_t spk_bucket_bound(const struct figures *figures, unsigned bucket);

static inline uint64_t waits_in(const struct figures *figures)
{
    return figures->contended + figures->timeouts;
}

static inline uint64_t spin_wins_in(const struct figures *figures)
{
    return figures->contended > figures->parked_wins ? figures->contended - figures->parked_wins
                                                     : 0;
}

/* `part` as a share of `whole`, out of `scale` and rounded down. */
static inline unsigned share(uint64_t part, uint64_t whole, unsigned scale)
{
    if (part >= whole)
        return whole ? scale : 0;
    return (unsigned)((double)part / (double)whole * scale);
}

#endif
