#include "watch.h"

#include "glibc/exec.h"
#include "glibc/heirs.h"
#include "glibc/seccomp.h"

#include <linux/futex.h>
#include <sys/syscall.h>

struct next_library spk_next;
__thread struct taking spk_takings[1 << TAKING_BITS];

void spk_find_next(void)
{
#define LOOK_UP(name) spk_next.name = (__typeof__(name) *)spk_glibc_next(#name, GLIBC_CURRENT);
    WRAPPED_FUNCTIONS(LOOK_UP)
    __atomic_store_n(&spk_next.awaited, RECORDER.awaited, __ATOMIC_RELEASE); /* pairs with next() */
}

__attribute__((constructor)) static void start_recording(void)
{
    const int saved_errno = errno;
    (void)next();
    (void)RECORDER.start();
    errno = saved_errno;
}

void spk_before_seccomp(const struct sock_fprog *filter, bool forbids_clock)
{
    /* Those of joining a recording that the loader does not make too. */
    static const int calls[] = {SYS_fcntl,     SYS_futex,   SYS_getpid,        SYS_getppid,
                                SYS_getrandom, SYS_madvise, SYS_rt_sigprocmask};

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (spk_filter_kills(filter, calls[i], 0))
            spk_leave_ld_preload();
    if (forbids_clock)
        WATCHER.stop();
    WATCHER.confine();
    if (spk_filter_kills(filter, SYS_futex, FUTEX_WAIT_PRIVATE))
        WATCHER.forbid_timed_sleeps();
}

/* So that a program that cannot be followed can be named. */
unsigned spk_before_exec(const char *program, char *const *arguments, bool spawns)
{
    if (!program)
        program = arguments && arguments[0] ? arguments[0] : "";
    return RECORDER.launching(program, spawns);
}

void spk_after_exec(unsigned ticket, pid_t child)
{
    RECORDER.launched(ticket, child);
}

int spk_watch_outcome(const struct observation *observation, int result)
{
    RECORDER.wait_ends(observation, result == 0 || result == EOWNERDEAD, 0, 0, 0);
    return result;
}

int spk_watch_init(const volatile void *lock, int pshared, int result, const void *call_site)
{
    if (spk_watch_destroy(lock, result) == 0)
        (void)RECORDER.lock_made(lock, pshared == PTHREAD_PROCESS_SHARED, call_site);
    return result;
}

int spk_watch_destroy(const volatile void *lock, int result)
{
    if (result == 0)
        RECORDER.lock_gone(lock);
    return result;
}
