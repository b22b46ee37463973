/*
 * Itanium, with 64-bit or (on HP-UX) 32-bit pointers.
 *
 *   atomic         cmpxchg4.acq to take, since an exchange would wipe the flags; xchg4 to release
 *   first attempt  reads, as it must to keep the other bits, so a held lock is never written
 *   relax          hint @pause
 *   barriers       the .acq and .rel completers; mf as the fence, and before xchg4, which acquires
 *   clock          the system's, which reads the interval time counter, ar.itc
 */
#ifndef SPK_ARCH_H
#define SPK_ARCH_H

#include "../volatile_access.h"

#define ARCH_NAME        "ia64"
#define ARCH_READS_FIRST 1

#ifdef __HP_cc
#include "intrinsics.h"
#else
#include "assembly.h"
#endif

#define ARCH_HAS_EXCHANGE
#include "../from_cas.h"

/* There is no unordered form. */
static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    return arch_cas_acquire(cell, expected, desired);
}

#endif
