/* Per-thread data without thread-local storage, which can allocate and can fail a dlopen(). */
#ifndef SPK_STRIPE_H
#define SPK_STRIPE_H

#include "arch.h"
#include "arithmetic.h"

#define STRIPE_BITS  8
#define STRIPES      (1 << STRIPE_BITS)
#define STRIPE_BYTES 64

/* Chosen by the stack's address, so threads rarely share one and a thread rarely changes its own.
 */
static inline uint32_t own_stripe(void)
{
    const char on_stack = 0;
    return scatter((uintptr_t)&on_stack >> 16, STRIPE_BITS);
}

/* Returns the sum. Not atomic: for advice, which threads that share a stripe may garble. */
static inline uint32_t own_add(volatile uint32_t *cell, uint32_t amount)
{
    const uint32_t sum = arch_load(cell) + amount;
    arch_store(cell, sum);
    return sum;
}

#endif
