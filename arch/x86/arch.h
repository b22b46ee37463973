/*
 * x86-64 and i386.
 *
 *   atomic         lock bts, or on libc's word lock cmpxchg; cmpxchg without the prefix to release
 *   first attempt  does not read: the read costs a second cache-line transfer
 *   relax          pause
 *   barriers       none to acquire or release, as stores are totally ordered
 *   clock          the system's, which reads the time-stamp counter without entering the kernel
 */
#ifndef SPK_ARCH_H
#define SPK_ARCH_H

#include "../gnu_atomics.h"

#define ARCH_NAME        "x86"
#define ARCH_READS_FIRST 0
#define ARCH_IS_TOTALLY_ORDERED

/* ThreadSanitizer cannot see into assembly. */
#if defined(__GCC_ASM_FLAG_OUTPUTS__) && !defined(SPINPARK_INSTRUMENTED)
#define ARCH_HAS_UNLOCKED_CAS

static inline bool arch_cas_unlocked(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    bool swapped;
    __asm__ __volatile__("cmpxchgl %3,%0"
                         : "+m"(*cell), "=@ccz"(swapped), "+a"(expected)
                         : "r"(desired)
                         : "memory");
    return swapped;
}
#endif

/* 64-bit CPUs that lack the instruction take it for a no-op, but 32-bit ones may fault. */
#ifdef __x86_64__
#define ARCH_HAS_PREFETCH

static inline void arch_prefetch_for_write(const volatile uint32_t *cell)
{
    __asm__ __volatile__("prefetchw %0" : : "m"(*cell));
}
#endif

static inline void arch_relax(void)
{
    __asm__ __volatile__("pause");
}

#endif
