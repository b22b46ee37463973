/* What a seccomp filter would do, asked before the program installs it. */
#ifndef SPK_GLIBC_FILTER_H
#define SPK_GLIBC_FILTER_H

#include "base/compiler.h"

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether it kills for this system call, with this second argument. The fourth, a futex's timeout,
 * is not 0. */
INTERNAL bool spk_filter_kills(const struct sock_fprog *filter, int call, uint32_t second);

#endif
