/* A library that is built with seccomp.c learns when the program is about to confine itself. */
#ifndef SPK_GLIBC_SECCOMP_H
#define SPK_GLIBC_SECCOMP_H

#include "filter.h"

/*
 * The library defines this. It is called before each filter that is installed through libc, which
 * may bind every thread at once. On return, the library must make no system call that glibc's
 * locks would not make. Strict mode and PR_SET_TSC come as filters too, and forbid the clock.
 */
INTERNAL void spk_before_seccomp(const struct sock_fprog *filter, bool forbids_clock);

#endif
