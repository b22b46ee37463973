/* A library that is built with seccomp.c learns when the program is about to confine itself. */
#ifndef SPK_GLIBC_SECCOMP_H
#define SPK_GLIBC_SECCOMP_H

#include "base/compiler.h"

/*
 * The library defines this. It is called before each filter that is installed through libc, which
 * may bind every thread at once. On return, the library must make no system call that glibc's
 * locks would not make.
 */
INTERNAL void spk_before_seccomp(void);

#endif
