/*
 * pthread_spinlock_t in libc's own encoding, which programs also store by hand. The build defines
 * LIBC_FREE and LIBC_HELD:
 *
 *                  free            held            flags (bits 24-27) and stamp (14-23)
 *   glibc on x86   1 (any > 0)     0 (any <= 0)    subtracted, far above libc's decrements
 *   other glibc    0               1 (any other)   added
 *   musl           0               EBUSY           added
 */
#ifndef SPK_WORD_LIBC_H
#define SPK_WORD_LIBC_H

#define FOREIGN_FREE       LIBC_FREE
#define FOREIGN_HELD       LIBC_HELD
#define FOREIGN_FLAG_SHIFT 24
#define FOREIGN_IS_SHARED  true /* glibc ignores `pshared`, so programs pass PRIVATE regardless */

#include "foreign.h"

#endif
