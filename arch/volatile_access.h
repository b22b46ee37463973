/* The contract's loads and stores, for CPUs on which an aligned volatile access is indivisible. */
#ifndef SPK_ARCH_VOLATILE_ACCESS_H
#define SPK_ARCH_VOLATILE_ACCESS_H

#include "contract.h"

static inline uint32_t arch_load(const volatile uint32_t *cell)
{
    return *cell;
}

static inline void arch_store(volatile uint32_t *cell, uint32_t value)
{
    *cell = value;
}

static inline uintptr_t arch_load_wide(const volatile uintptr_t *cell)
{
    return *cell;
}

static inline void arch_store_wide(volatile uintptr_t *cell, uintptr_t value)
{
    *cell = value;
}

#endif
