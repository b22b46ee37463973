/* Waits in nanoseconds, to within a sixteenth. */
#ifndef BENCH_HISTOGRAM_H
#define BENCH_HISTOGRAM_H

#include <stdint.h>

#define PER_OCTAVE 16U
#define BUCKETS    (61 * PER_OCTAVE)

struct histogram {
    uint64_t worst;
    uint32_t bucket[BUCKETS];
};

static inline void histogram_add(struct histogram *histogram, uint64_t value)
{
    const unsigned dropped_bits = 59 - (unsigned)__builtin_clzll(value | PER_OCTAVE);
    histogram->bucket[dropped_bits * PER_OCTAVE + (unsigned)(value >> dropped_bits)]++;
    if (value > histogram->worst)
        histogram->worst = value;
}

static inline void histogram_merge(struct histogram *into, const struct histogram *from)
{
    for (unsigned i = 0; i < BUCKETS; i++)
        into->bucket[i] += from->bucket[i];
    if (from->worst > into->worst)
        into->worst = from->worst;
}

/* The lower edge of the bucket that holds the quantile. */
static inline uint64_t histogram_quantile(const struct histogram *histogram, double quantile)
{
    double beyond = 0;
    for (unsigned i = 0; i < BUCKETS; i++)
        beyond += quantile * histogram->bucket[i];
    unsigned i = 0;
    for (; i < BUCKETS - 1 && beyond > histogram->bucket[i]; i++)
        beyond -= histogram->bucket[i];
    return i < PER_OCTAVE ? i : (uint64_t)(PER_OCTAVE + i % PER_OCTAVE) << (i / PER_OCTAVE - 1);
}

#endif
