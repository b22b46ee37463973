/*
 * x86-64 and i386.
 *
 *   atomic         lock bts; on glibc's word, a locked decrement as in glibc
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

#define ARCH_DECREMENTS

static inline bool arch_decrement_acquire(volatile uint32_t *cell)
{
    return __atomic_sub_fetch(cell, 1U, __ATOMIC_ACQUIRE) == 0;
}

static inline void arch_relax(void)
{
    __asm__ __volatile__("pause");
}

#endif
