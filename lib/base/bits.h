/* Updates of a shared cell, on top of compare-and-swap. */
#ifndef SPK_BITS_H
#define SPK_BITS_H

#include "arch.h"

/* Does not write if there is nothing to change, so the cell's cache line stays shared. */
static inline void set_flag(volatile uint32_t *cell, uint32_t flag, bool on)
{
    uint32_t bits;
    do {
        bits = arch_load(cell);
    } while (((bits & flag) != 0) != on && !arch_cas(cell, bits, bits ^ flag));
}

/* Returns the sum. */
static inline uint32_t add_with_release(volatile uint32_t *cell, uint32_t amount)
{
    uint32_t before;
    do {
        before = arch_load(cell);
    } while (!arch_cas_release(cell, before, before + amount)); /* each caller names the partner */
    return before + amount;
}

#endif
