/* For classic xlc, on AIX's own atomic services. */
#ifndef SPK_ARCH_PPC_XLC_H
#define SPK_ARCH_PPC_XLC_H

#include <builtins.h>
#include <sys/atomic_op.h>

static inline void arch_compiler_barrier(void)
{
    __fence();
}

static inline void arch_fence(void)
{
    __fence();
    __sync();
    __fence();
}

static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    int old = (int)expected;
    return compare_and_swap((atomic_p)cell, &old, (int)desired);
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
#if UINTPTR_MAX > UINT32_MAX
    long old = (long)expected;
    return compare_and_swaplp((atomic_l)cell, &old, (long)desired);
#else
    return arch_cas((volatile uint32_t *)cell, expected, desired);
#endif
}

/* _check_lock() returns false when it succeeds. It and _clear_lock() bring their own barriers. */
static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return !_check_lock((atomic_p)cell, (int)expected, (int)desired);
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    _clear_lock((atomic_p)cell, (int)value);
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    __fence();
    __lwsync();
    return arch_cas(cell, expected, desired);
}

#endif
