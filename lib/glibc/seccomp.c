/* Wraps the two functions of libc through which programs and libseccomp install filters. */
#include "seccomp.h"

#include "base/checkers.h"
#include "heirs.h"
#include "looked_up.h"
#include "os/linux/call.h"

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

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

#define NEXT(name) LOOKED_UP(next, spk_look_up_next, name)

/* ---- Reading a filter, whose pointers may be wild ---- */

#define SMALLEST_PAGE 4096

static volatile uint32_t probe_is_fatal; /* under an earlier filter */
RACES_BY_DESIGN(probe_is_fatal);

/* The kernel reads a wait's timeout first, and then finds that there is nothing to wait for. */
static bool faults(uintptr_t address)
{
    const uint32_t word = 0;

    checkers_look_away();
    const long result = linux_call(CALL_FUTEX, &word, FUTEX_WAIT_BITSET_PRIVATE, 1, address, 0,
                                   FUTEX_BITSET_MATCH_ANY);
    checkers_look_again();
    return result == -EFAULT;
}

/* An earlier filter may also answer in the kernel's place. */
static bool can_probe(void)
{
    const struct kernel_timespec readable = {0, 0};
    return !arch_load(&probe_is_fatal) && faults(1) && !faults((uintptr_t)&readable);
}

/* Each probe stays in one page, and in one of the granules that tagged memory has. */
static bool is_readable(const void *start, size_t size)
{
    const uintptr_t first = (uintptr_t)start - (uintptr_t)start % sizeof(struct kernel_timespec);

    if (!first || (uintptr_t)start + size < size)
        return false;
    for (uintptr_t at = first; at < (uintptr_t)start + size; at = (at | (SMALLEST_PAGE - 1)) + 1)
        if (faults(at))
            return false;
    return true;
}

static bool kernel_refuses(const struct sock_fprog *filter)
{
    return !is_readable(filter, sizeof *filter) || !filter->len || filter->len > BPF_MAXINSNS ||
           !is_readable(filter->filter, filter->len * sizeof *filter->filter);
}

/* ---- Telling the library ---- */

static void announce(const struct sock_fprog *filter, bool forbids_clock)
{
    if (spk_filter_kills(filter, CALL_FUTEX, FUTEX_WAIT_BITSET_PRIVATE))
        arch_store(&probe_is_fatal, true);
    spk_before_seccomp(filter, forbids_clock);
}

static OUT_OF_LINE void announce_verdict(uint32_t verdict_on_calls, bool forbids_clock)
{
    const int saved_errno = errno;
    struct sock_filter only = BPF_STMT(BPF_RET, verdict_on_calls);

    announce(&(struct sock_fprog){1, &only}, forbids_clock);
    errno = saved_errno;
}

/* A filter that cannot be read safely is taken to kill for every call. */
static OUT_OF_LINE void announce_filter(const struct sock_fprog *filter)
{
    const int saved_errno = errno;

    if (!can_probe())
        announce_verdict(SECCOMP_RET_KILL, false);
    else if (!kernel_refuses(filter))
        announce(filter, false);
    errno = saved_errno;
}

/* libseccomp probes the kernel with calls that name no filter. */
static ALWAYS_INLINE void notice_prctl(int option, int mode, long filter)
{
    if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER && filter)
        announce_filter((const struct sock_fprog *)filter);
    else if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
        announce_verdict(SECCOMP_RET_KILL, true);
    else if (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV)
        announce_verdict(SECCOMP_RET_ALLOW, true);
}

static OUT_OF_LINE long execute(long number, long a, long b, long c, long d, long e, long f)
{
    char *const *environment = (char *const *)(number == SYS_execve ? c : d);

    PREPARE_FOR_HEIR(environment);
    return number == SYS_execve ? NEXT(syscall)(number, a, b, environment, d, e, f)
                                : NEXT(syscall)(number, a, b, c, environment, e, f);
}

EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (UNLIKELY(number == SYS_execve || number == SYS_execveat))
        return execute(number, a, b, c, d, e, f);
    if (UNLIKELY(number == SYS_seccomp) && (int)a == SECCOMP_SET_MODE_FILTER && c)
        announce_filter((const struct sock_fprog *)c);
    else if (UNLIKELY(number == SYS_seccomp) && (int)a == SECCOMP_SET_MODE_STRICT && !(int)b && !c)
        announce_verdict(SECCOMP_RET_KILL, true);
    else if (UNLIKELY(number == SYS_prctl))
        notice_prctl((int)a, (int)b, c);
    return NEXT(syscall)(number, a, b, c, d, e, f);
}

EXPORTED int wrap_prctl(int option, long a, long b, long c, long d)
{
    notice_prctl(option, (int)a, b);
    return NEXT(prctl)(option, a, b, c, d);
}
