/*
 * Every other CPU, and compilers with no atomics of their own, through libatomic_ops' headers.
 *
 *   atomic         compare-and-swap, of which test-and-set and exchange are made
 *   first attempt  reads, as it must to keep the other bits
 *   relax          nothing
 *   barriers       the _acquire and _release forms; AO_nop_full() as the fence, because a _full
 *                  compare-and-swap need not order a store before a later load
 *   clock          the system's
 */
#ifndef SPK_ARCH_H
#define SPK_ARCH_H

#include "../contract.h"

#include <atomic_ops.h>

#define ARCH_NAME        "generic"
#define ARCH_READS_FIRST 1

/* Some targets have only the pointer-sized forms, which will do if pointers have 32 bits. */
#if defined(AO_USE_PTHREAD_DEFS) || defined(AO_REQUIRE_CAS)
#error "arch/generic cannot use libatomic_ops' emulations: their locks are private to a process"
#elif defined(AO_HAVE_int_compare_and_swap_acquire)
#define GENERIC_32(operation) AO_int_##operation
typedef volatile unsigned generic_cell;
#elif defined(AO_HAVE_compare_and_swap_acquire) && UINTPTR_MAX == UINT32_MAX
#define GENERIC_32(operation) AO_##operation
typedef volatile AO_t generic_cell;
#else
#error "libatomic_ops has no 32-bit compare-and-swap for this target; see docs/internals/ports.md"
#endif

static inline uint32_t arch_load(const volatile uint32_t *cell)
{
    return GENERIC_32(load)((const generic_cell *)cell);
}

static inline void arch_store(volatile uint32_t *cell, uint32_t value)
{
    GENERIC_32(store)((generic_cell *)cell, value);
}

static inline uintptr_t arch_load_wide(const volatile uintptr_t *cell)
{
    return AO_load((const volatile AO_t *)cell);
}

static inline void arch_store_wide(volatile uintptr_t *cell, uintptr_t value)
{
    AO_store((volatile AO_t *)cell, value);
}

static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return GENERIC_32(compare_and_swap)((generic_cell *)cell, expected, desired);
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    return AO_compare_and_swap((volatile AO_t *)cell, expected, desired);
}

static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return GENERIC_32(compare_and_swap_acquire)((generic_cell *)cell, expected, desired);
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    GENERIC_32(store_release)((generic_cell *)cell, value);
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return GENERIC_32(compare_and_swap_release)((generic_cell *)cell, expected, desired);
}

#include "../from_cas.h"

static inline void arch_fence(void)
{
    AO_nop_full();
}

static inline void arch_compiler_barrier(void)
{
    AO_compiler_barrier();
}

static inline void arch_relax(void)
{
    AO_compiler_barrier();
}

#endif
