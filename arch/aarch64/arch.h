/*
 * 64-bit Arm.
 *
 *   atomic         ldseta and casa where the CPU has LSE, else ldaxr/stxr. The compiler's outline
 *                  atomics choose at run time; -march=armv8.1-a or later puts LSE inline.
 *   first attempt  does not read: an LSE atomic can be done where the line is, without fetching it
 *   relax          isb, since yield takes no time on cores without SMT
 *   barriers       in the accesses themselves (acquire forms, stlr, swpl); dmb ish as the fence
 *   clock          the system's, which reads cntvct_el0 without entering the kernel
 */
#ifndef SPK_ARCH_H
#define SPK_ARCH_H

#include "../gnu_atomics.h"

#define ARCH_NAME        "aarch64"
#define ARCH_READS_FIRST 0

static inline void arch_relax(void)
{
    __asm__ __volatile__("isb");
}

#endif
