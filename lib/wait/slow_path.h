/* Process-wide reasons to leave the fast paths, in one word so that they cost one test. */
#ifndef SPK_SLOW_PATH_H
#define SPK_SLOW_PATH_H

#include "arch.h"
#include "base/compiler.h"

enum {
    SLOW_ATOMIC_RELEASE = 1 << 0, /* there is no asymmetric fence, or not yet (watch.h) */
    SLOW_SANITIZER = 1 << 1,      /* the program runs under ThreadSanitizer, or may */
    SLOW_HOLDERS = 1 << 2,        /* stuck-lock reports want to name the holder */
    SLOW_RECORDING = 1 << 3,      /* `spinpark record` has waiting to charge to a holder */
    SLOW_KEPT_LOCKS = 1 << 4,     /* and upwards: kept locks whose word says free (word/libc.h) */

    SLOW_FOR_OWNERS = SLOW_SANITIZER | SLOW_HOLDERS,
    SLOW_ON_RELEASE = SLOW_ATOMIC_RELEASE | SLOW_FOR_OWNERS | SLOW_RECORDING,
    SLOW_ON_ACQUIRE = ~(SLOW_ATOMIC_RELEASE | SLOW_RECORDING)
};

extern INTERNAL volatile uint32_t spk_slow_path;

void spk_slow_path_set(uint32_t reason, bool applies);

/* The waiters for whom locks were kept are in the parent. */
void spk_slow_path_after_fork(void);

#endif
