/* Ways to install a seccomp filter through libc. */
#ifndef TESTS_FILTERS_H
#define TESTS_FILTERS_H

#include "mutexes.h"

#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <stddef.h>

#define LOAD(field)  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW(value) BPF_JUMP(BPF_JMP | BPF_JEQ, value, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

static inline long install_by_seccomp(const struct sock_fprog *filter)
{
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, filter);
}

static inline long install_by_prctl(const struct sock_fprog *filter)
{
    return prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, filter, 0L, 0L);
}

static inline void forbid_only(long fatal_call)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, (uint32_t)fatal_call, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };

    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
        install_by_prctl(&(struct sock_fprog){COUNT_OF(rules), rules}) != 0)
        skip("seccomp filters are not available");
}

#endif
