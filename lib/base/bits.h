/* Unordered updates of a shared cell, on top of compare-and-swap. */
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

/* A count that fills the cell from the bit `unit` upwards. */
static inline void count_up(volatile uint32_t *cell, uint32_t unit)
{
    uint32_t bits;
    do {
        bits = arch_load(cell);
    } while (!arch_cas(cell, bits, bits + unit));
}

/* Stops at zero: a fork from a signal handler resets counts that its thread has yet to undo. */
static inline void count_down(volatile uint32_t *cell, uint32_t unit)
{
    uint32_t bits;
    do {
        bits = arch_load(cell);
    } while (bits >= unit && !arch_cas(cell, bits, bits - unit));
}

#endif
