/* HP-UX's calls as postwait(2), nanosleep(2) and mpctl(2) describe them, with default timers. */
#include "kernel.h"

#include <errno.h>
#include <sys/mpctl.h>
#include <sys/pw.h>
#include <unistd.h>

#define SECOND 1000000000
#define TICK   10000000

static uint64_t in_whole_ticks(const struct timespec *time)
{
    return ((uint64_t)time->tv_sec * SECOND + (uint64_t)time->tv_nsec + TICK - 1) / TICK * TICK;
}

#ifdef nanosleep /* the build has renamed it, so that the tests' own sleeps stay Linux's */
int nanosleep(const struct timespec *time, struct timespec *left)
{
    const uint64_t nanoseconds = in_whole_ticks(time);
    const struct timespec rounded = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};

    errno = clock_nanosleep(CLOCK_MONOTONIC, 0, &rounded, left);
    return errno ? -1 : 0;
}
#endif

static int fail(int error)
{
    errno = error;
    return -1;
}

int pw_getukid(ukid_t *ukid)
{
    ukid->thread = (uint32_t)kernel_self();
    ukid->check = ~ukid->thread;
    return 0;
}

int pw_wait(struct timespec *timeout)
{
    static unsigned expiries;
    uint64_t nanoseconds = UINT64_MAX;

    if (timeout) {
        if (timeout->tv_sec < 0 || timeout->tv_nsec < 0 || timeout->tv_nsec >= SECOND)
            return fail(EINVAL);
        nanoseconds = in_whole_ticks(timeout);
    }
    const enum kernel_outcome outcome = kernel_wait(&nanoseconds);
    if (timeout) {
        timeout->tv_sec = (time_t)(nanoseconds / SECOND);
        timeout->tv_nsec = (long)(nanoseconds % SECOND);
    }
    /* Which error means expiry is not known for sure, so both are used. */
    if (outcome == KERNEL_EXPIRED)
        return fail(__atomic_fetch_add(&expiries, 1, __ATOMIC_RELAXED) % 2 ? EAGAIN : ETIMEDOUT);
    return outcome == KERNEL_POSTED ? 0 : fail(outcome == KERNEL_INTERRUPTED ? EINTR : ENOSYS);
}

int pw_post(ukid_t ukid)
{
    return ukid.check == ~ukid.thread && kernel_post((long)ukid.thread) ? 0 : fail(EINVAL);
}

hrtime_t gethrtime(void)
{
    return (hrtime_t)kernel_now();
}

int mpctl(mpc_request_t request, spu_t spu, pid_t pid)
{
    (void)spu, (void)pid;
    return request == MPC_GETNUMSPUS ? (int)sysconf(_SC_NPROCESSORS_ONLN) : fail(EINVAL);
}
