/*
 * The figures of a set of waits. A tally starts as one that all threads update atomically. Once it
 * is busy it gets a lane for each CPU, which the waited-for lock itself guards, so that counting a
 * wait takes a few plain stores to cache lines that stay where they are.
 */
#ifndef SPK_REPORT_TALLY_H
#define SPK_REPORT_TALLY_H

#include "base/compiler.h"
#include "diag/report_interface.h"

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

struct tally {
    struct tally *whole; /* of a lane: the tally that it belongs to */
    struct figures figures;
} LINE_ALIGNED;

static inline uint64_t bucket_bound(unsigned bucket)
{
    return UINT64_C(64) << bucket;
}

static inline uint64_t waits_in(const struct figures *figures)
{
    return figures->contended + figures->timeouts;
}

void spk_tally_start(void);

/* Where this thread should count a wait of one lock's. `lanes` belongs to `whole`. */
struct tally *spk_tally_choose(struct tally *whole, struct tally **lanes);

void spk_tally_count(struct tally *tally, bool acquired, uint64_t waited, unsigned parks,
                     uint64_t budget);

/* Either side may be in use by other threads. */
void spk_figures_add(struct figures *sum, const struct figures *part);

/* Adds a tally and its lanes, which may be NULL, to `sum`. */
void spk_tally_sum(struct figures *sum, const struct tally *whole, const struct tally *lanes);

/* Zeroes the figures and gives the lanes back. */
void spk_tally_clear(struct tally *whole, struct tally **lanes);

#endif
