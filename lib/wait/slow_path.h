/* Process-wide reasons to leave the fast paths, in one word so that they cost one test. */
#ifndef SPK_SLOW_PATH_H
#define SPK_SLOW_PATH_H

#include "arch.h"
#include "base/compiler.h"

enum {
    SLOW_ATOMIC_RELEASE = 1 << 0,   /* the setting MEMBARRIER is off, or has not been read yet */
    SLOW_SANITIZER = 1 << 1,        /* the program runs under a race checker, or may */
    SLOW_HOLDERS = 1 << 2,          /* stuck-lock reports want to name the holder */
    SLOW_RECORDING = 1 << 3,        /* `spinpark record` must blame a current wait on a holder */
    SLOW_RECORDING_SHARED = 1 << 4, /* it records a shared lock, whose waiters may come unseen */

    SLOW_FOR_OWNERS = SLOW_SANITIZER | SLOW_HOLDERS
};

/* Any reason slows a release. Only those for owners slow an acquisition. */
extern INTERNAL volatile uint32_t spk_slow_path;

void spk_slow_path_set(uint32_t reason, bool applies);

#endif
