/*
 * PowerPC and POWER: 32 and 64 bits, either byte order.
 *
 *   atomic         lwarx/stwcx., hinted as a lock acquisition; with classic xlc, _check_lock()
 *   first attempt  does not read: lwarx is itself the read, and a held lock is not stored to
 *   relax          drops to low SMT priority for a moment, and returns to the usual one
 *   barriers       lwsync after acquiring and before releasing; sync as the fence
 *   clock          the system's, which reads the time base without entering the kernel
 */
#ifndef SPK_ARCH_H
#define SPK_ARCH_H

#include "../volatile_access.h"

#define ARCH_NAME        "ppc"
#define ARCH_READS_FIRST 0

#ifdef __IBMC__
#include "xlc.h"
#else
#include "assembly.h"
#endif

#include "../from_cas.h"

/* 64-bit Linux runs programs at medium-low priority. A CPU that lacks it stays at medium. */
#ifdef __linux__
#define PPC_USUAL_PRIORITY "or 2,2,2\n\tor 6,6,6"
#else
#define PPC_USUAL_PRIORITY "or 2,2,2"
#endif

static inline void arch_relax(void)
{
    /* One statement, so that no path can leave with the priority low. */
    __asm__ __volatile__(
        "or 1,1,1\n\t"
        "nop\n\tnop\n\tnop\n\tnop\n\tnop\n\tnop\n\tnop\n\tnop\n\t" PPC_USUAL_PRIORITY);
}

#endif
