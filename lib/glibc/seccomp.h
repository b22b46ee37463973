/* A library that is built with seccomp.c learns when the program is about to confine itself. */
#ifndef SPK_GLIBC_SECCOMP_H
#define SPK_GLIBC_SECCOMP_H

#include "filter.h"

/*
 * The library defines this. It is called before each filter that is installed through libc, which
 * may bind every thread at once. On return, the library must make no system call that glibc's
 * locks would not make. `filter` is NULL for strict mode and PR_SET_TSC, which forbid the clock
 * too.
 */
INTERNAL void spk_before_seccomp(const struct sock_fprog *filter);

#endif
