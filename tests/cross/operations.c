/*
 * Each operation of a CPU port as a function of its own, for instructions.sh to read. It needs no
 * header from the target's libc.
 */
#include "arch.h"

bool cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return arch_cas(cell, expected, desired);
}

bool cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    return arch_cas_wide(cell, expected, desired);
}

bool test_and_set_acquire(volatile uint32_t *cell)
{
    return arch_test_and_set_acquire(cell);
}

bool cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return arch_cas_acquire(cell, expected, desired);
}

void store_release(volatile uint32_t *cell, uint32_t value)
{
    arch_store_release(cell, value);
}

uint32_t exchange_release(volatile uint32_t *cell, uint32_t value)
{
    return arch_exchange_release(cell, value);
}

bool cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return arch_cas_release(cell, expected, desired);
}

void fence(void)
{
    arch_fence();
}

void relax(void)
{
    arch_relax();
}
