/*
 * A CPU port whose every operation calls a hook in seams.h. With ARCH_ONLY_LOADS_AND_CLEARS it has,
 * like PA-RISC, a load and a store in place of compare-and-swap.
 */
#ifndef SPK_ARCH_H
#define SPK_ARCH_H

#include "../../arch/contract.h"
#include "seams.h"

#define ARCH_NAME        "seams"
#define ARCH_READS_FIRST 0

static inline bool seam_cas(volatile void *cell, size_t size, uint64_t expected, uint64_t desired,
                            enum seam_order order)
{
    const struct seam_change change = {SEAM_CAS, order, desired, expected};
#ifdef ARCH_ONLY_LOADS_AND_CLEARS
    if (seam_load(cell, size) != change.expected)
        return false;
    seam_store(cell, size, change.operand, change.order);
    return true;
#else
    return seam_update(cell, size, &change) == expected;
#endif
}

static inline uint32_t seam_fetch(volatile uint32_t *cell, enum seam_operation operation,
                                  uint32_t operand, enum seam_order order)
{
    const struct seam_change change = {operation, order, operand, 0};
    return (uint32_t)seam_update(cell, sizeof *cell, &change);
}

static inline uint32_t arch_load(const volatile uint32_t *cell)
{
    return (uint32_t)seam_load(cell, sizeof *cell);
}

static inline void arch_store(volatile uint32_t *cell, uint32_t value)
{
    seam_store(cell, sizeof *cell, value, SEAM_RELAXED);
}

static inline uintptr_t arch_load_wide(const volatile uintptr_t *cell)
{
    return (uintptr_t)seam_load(cell, sizeof *cell);
}

static inline void arch_store_wide(volatile uintptr_t *cell, uintptr_t value)
{
    seam_store(cell, sizeof *cell, value, SEAM_RELAXED);
}

static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return seam_cas(cell, sizeof *cell, expected, desired, SEAM_RELAXED);
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    return seam_cas(cell, sizeof *cell, expected, desired, SEAM_RELAXED);
}

static inline bool arch_test_and_set_acquire(volatile uint32_t *cell)
{
    return !(seam_fetch(cell, SEAM_OR, 1, SEAM_ACQUIRE) & 1U);
}

static inline uint32_t arch_load_and_clear_acquire(volatile uint32_t *cell)
{
    return seam_fetch(cell, SEAM_EXCHANGE, 0, SEAM_ACQUIRE);
}

static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return seam_cas(cell, sizeof *cell, expected, desired, SEAM_ACQUIRE);
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    seam_store(cell, sizeof *cell, value, SEAM_RELEASE);
}

static inline uint32_t arch_exchange_release(volatile uint32_t *cell, uint32_t value)
{
    return seam_fetch(cell, SEAM_EXCHANGE, value, SEAM_RELEASE);
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return seam_cas(cell, sizeof *cell, expected, desired, SEAM_RELEASE);
}

#ifndef ARCH_ONLY_LOADS_AND_CLEARS
#define ARCH_HAS_UNLOCKED_CAS

static inline bool arch_cas_unlocked(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    const struct seam_change change = {SEAM_CAS, SEAM_RELEASE, desired, expected};
    return seam_update_unlocked(cell, sizeof *cell, &change) == expected;
}
#endif

#define ARCH_HAS_PREFETCH

static inline void arch_prefetch_for_write(const volatile uint32_t *cell)
{
    seam_prefetch_for_write(cell);
}

#define ARCH_HAS_THREAD_POINTER

/* Fibers share the real one, and are told apart by their stacks. */
static inline uintptr_t arch_thread_pointer(void)
{
    return (uintptr_t)__builtin_frame_address(0) >> 16;
}

static inline void arch_fence(void)
{
    seam_fence();
}

static inline void arch_compiler_barrier(void)
{
    /* The hooks are out of line, so the compiler keeps them in order anyway. */
}

static inline void arch_relax(void)
{
    seam_relax();
}

#endif
