/* The contract's memory operations, for CPUs on which GCC's and Clang's own are already the best.
 */
#ifndef SPK_ARCH_GNU_ATOMICS_H
#define SPK_ARCH_GNU_ATOMICS_H

#include "contract.h"

#if defined(__linux__) && (__GNUC__ >= 11 || __clang_major__ >= 14)
#define ARCH_HAS_THREAD_POINTER

static inline uintptr_t arch_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}
#endif

static inline uint32_t arch_load(const volatile uint32_t *cell)
{
    return __atomic_load_n(cell, __ATOMIC_RELAXED);
}

static inline void arch_store(volatile uint32_t *cell, uint32_t value)
{
    __atomic_store_n(cell, value, __ATOMIC_RELAXED);
}

static inline uintptr_t arch_load_wide(const volatile uintptr_t *cell)
{
    return __atomic_load_n(cell, __ATOMIC_RELAXED);
}

static inline void arch_store_wide(volatile uintptr_t *cell, uintptr_t value)
{
    __atomic_store_n(cell, value, __ATOMIC_RELAXED);
}

static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return __atomic_compare_exchange_n(cell, &expected, desired, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    return __atomic_compare_exchange_n(cell, &expected, desired, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

static inline bool arch_test_and_set_acquire(volatile uint32_t *cell)
{
    return !(__atomic_fetch_or(cell, 1U, __ATOMIC_ACQUIRE) & 1U);
}

static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return __atomic_compare_exchange_n(cell, &expected, desired, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    __atomic_store_n(cell, value, __ATOMIC_RELEASE);
}

static inline uint32_t arch_exchange_release(volatile uint32_t *cell, uint32_t value)
{
    return __atomic_exchange_n(cell, value, __ATOMIC_RELEASE);
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return __atomic_compare_exchange_n(cell, &expected, desired, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
}

static inline void arch_fence(void)
{
    __sync_synchronize();
}

static inline void arch_compiler_barrier(void)
{
    __asm__ __volatile__("" ::: "memory");
}

#endif
