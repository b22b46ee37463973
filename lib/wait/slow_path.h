/* Process-wide reasons to leave the fast paths, in one word so that they cost one test. */
#ifndef SPK_CARE_H
#define SPK_CARE_H

#include "arch.h"
#include "base/compiler.h"

enum {
    CARE_ATOMIC_RELEASE = 1 << 0, /* there is no asymmetric fence, or not yet (watch.h) */
    CARE_SANITIZER = 1 << 1,      /* the program runs under ThreadSanitizer, or may */
    CARE_HOLDERS = 1 << 2,        /* stuck-lock reports want to name the holder */
    CARE_KEPT_LOCKS = 1 << 3,     /* and upwards: kept locks whose word says free (word/libc.h) */

    CARE_ABOUT_OWNERS = CARE_SANITIZER | CARE_HOLDERS,
    CARE_ON_RELEASE = CARE_ATOMIC_RELEASE | CARE_ABOUT_OWNERS,
    CARE_ON_ACQUIRE = ~CARE_ATOMIC_RELEASE
};

extern INTERNAL volatile uint32_t spk_care;

void spk_care_set(uint32_t reason, bool applies);

/* The waiters for whom locks were kept are in the parent. */
void spk_care_after_fork(void);

#endif
