/* Wraps the two functions of libc through which programs and libseccomp install filters. */
#include "seccomp.h"

#include "arch.h"
#include "base/checkers.h"
#include "next.h"

#include <errno.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

/*
 * The wrappers have fixed parameters so that they can end in a jump. A frame of their own would not
 * survive syscall(SYS_clone). The names keep them from clashing with libc's declarations.
 */
EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e,
                           long f) __asm__("syscall");
EXPORTED int wrap_prctl(int option, long a, long b, long c, long d) __asm__("prctl");

static struct {
    volatile uintptr_t syscall, prctl;
} next;
RACES_BY_DESIGN(next);

static OUT_OF_LINE uintptr_t look_up(volatile uintptr_t *function, const char *name)
{
    arch_store_wide(function, spk_glibc_next(name, GLIBC_CURRENT));
    return arch_load_wide(function);
}

#define NEXT(name)                                                                                 \
    (LIKELY(arch_load_wide(&next.name)) ? arch_load_wide(&next.name) : look_up(&next.name, #name))

static OUT_OF_LINE void announce(const struct sock_fprog *filter, bool forbids_clock)
{
    const int saved_errno = errno;
    spk_before_seccomp(filter, forbids_clock);
    errno = saved_errno;
}

static OUT_OF_LINE void announce_mode(uint32_t verdict_on_calls)
{
    struct sock_filter only = BPF_STMT(BPF_RET, verdict_on_calls);
    announce(&(struct sock_fprog){1, &only}, true);
}

/* libseccomp probes the kernel with calls that name no filter. */
static ALWAYS_INLINE void notice_prctl(int option, int mode, long filter)
{
    if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER && filter)
        announce((const struct sock_fprog *)filter, false);
    else if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
        announce_mode(SECCOMP_RET_KILL);
    else if (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV)
        announce_mode(SECCOMP_RET_ALLOW);
}

EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (UNLIKELY(number == SYS_seccomp) && (int)a == SECCOMP_SET_MODE_FILTER && c)
        announce((const struct sock_fprog *)c, false);
    else if (UNLIKELY(number == SYS_seccomp) && (int)a == SECCOMP_SET_MODE_STRICT && !(int)b && !c)
        announce_mode(SECCOMP_RET_KILL);
    else if (UNLIKELY(number == SYS_prctl))
        notice_prctl((int)a, (int)b, c);
    return ((long (*)(long, ...))NEXT(syscall))(number, a, b, c, d, e, f);
}

EXPORTED int wrap_prctl(int option, long a, long b, long c, long d)
{
    notice_prctl(option, (int)a, b);
    return ((int (*)(int, ...))NEXT(prctl))(option, a, b, c, d);
}
