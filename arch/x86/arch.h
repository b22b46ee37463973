/*
 * x86-64 and i386.
 *
 *   atomic         lock bts; lock cmpxchg on libc's word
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

static inline void arch_relax(void)
{
    __asm__ __volatile__("pause");
}

#endif
