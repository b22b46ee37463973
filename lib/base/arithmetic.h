/* Arithmetic on times and addresses. Times are nanoseconds. */
#ifndef SPK_ARITHMETIC_H
#define SPK_ARITHMETIC_H

#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND      UINT64_C(1000000000)
#define NEVER       UINT64_MAX

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Saturates, so that anything after NEVER is NEVER. */
static inline uint64_t time_after(uint64_t start, uint64_t duration)
{
    return duration > NEVER - start ? NEVER : start + duration;
}

#define FIBONACCI UINT32_C(0x9E3779B1) /* a prime near 2^32 over the golden ratio */

/* The top `bits` (1 to 32) of a Fibonacci hash, which spreads any stride evenly. */
static inline uint32_t hash_bits(uintptr_t key, unsigned bits)
{
    return (uint32_t)((uint32_t)key * FIBONACCI) >> (32 - bits);
}

/* Between half and one and a half times `time`. A clock's low bits make a good seed. */
static inline uint64_t jittered(uint64_t time, uint64_t seed)
{
    return time * (128 + hash_bits((uintptr_t)seed, 8)) / 256;
}

#endif
