/* Per-thread data without thread-local storage, which can allocate and can fail a dlopen(). */
#ifndef SPK_SHARD_H
#define SPK_SHARD_H

#include "arch.h"
#include "arithmetic.h"

#include <pthread.h>

#define SHARD_BITS  8
#define SHARDS      (1 << SHARD_BITS)
#define SHARD_BYTES 64

/* A hash of the stack's address, so threads rarely share one and a thread rarely changes its own.
 */
static inline uint32_t own_hash(unsigned bits)
{
    const char on_stack = 0;
    return hash_bits((uintptr_t)&on_stack >> 16, bits);
}

/* Tells the calling thread from every other that lives, and never changes. */
static inline uintptr_t own_identity(void)
{
#ifdef ARCH_HAS_THREAD_POINTER
    return arch_thread_pointer();
#else
    return (uintptr_t)pthread_self();
#endif
}

static inline uint32_t own_shard(void)
{
    return own_hash(SHARD_BITS);
}

/* Returns the sum. Not atomic: for advice, which threads that share a shard may garble. */
static inline uint32_t own_add(volatile uint32_t *cell, uint32_t amount)
{
    const uint32_t sum = arch_load(cell) + amount;
    arch_store(cell, sum);
    return sum;
}

#endif
