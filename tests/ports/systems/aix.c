/* AIX's calls as its Technical Reference describes them, for an unprivileged caller. */
#include "kernel.h"

#include <errno.h>
#include <sys/thread.h>

#define SHORTEST_WAIT_MS 10

tid_t thread_self(void)
{
    return kernel_self();
}

int thread_wait(int milliseconds)
{
    if (milliseconds > 0 && milliseconds < SHORTEST_WAIT_MS)
        milliseconds = SHORTEST_WAIT_MS;
    uint64_t nanoseconds = milliseconds < 0 ? UINT64_MAX : (uint64_t)milliseconds * 1000000;

    const enum kernel_outcome outcome = kernel_wait(&nanoseconds);
    if (outcome == KERNEL_POSTED)
        return THREAD_WAIT_OK;
    errno = outcome == KERNEL_INTERRUPTED ? EINTR : ENOMEM; /* meaningless after expiry */
    return outcome == KERNEL_EXPIRED ? THREAD_WAIT_TIMEDOUT : THREAD_WAIT_ERROR;
}

int thread_post(tid_t thread)
{
    if (kernel_refuses_post(thread)) {
        errno = EPERM;
        return -1;
    }
    if (kernel_post(thread))
        return 0;
    errno = ESRCH;
    return -1;
}
