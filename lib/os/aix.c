/* AIX: thread_wait() and thread_post() under queue.c. Threads must have system scope. */
#include "os.h"

#include "post.h"
#include "unix.h"

#include <errno.h>
#include <sys/thread.h>
#include <unistd.h>

const struct post_traits spk_post_traits = {
    .reaches_other_processes = true,
    .shortest_wait = 10 * MILLISECOND,
};

uint64_t spk_post_self(void)
{
    return (uint64_t)thread_self(); /* never cached: fork changes it */
}

bool spk_post_wait(uint64_t self, const volatile uint32_t *cell, uint32_t value,
                   uint64_t nanoseconds)
{
    /* Rounded up, since 0 would only poll. Expiry is a return value, not an error. */
    const uint64_t milliseconds =
        (min_u64(nanoseconds, LONGEST_POST_WAIT) + MILLISECOND - 1) / MILLISECOND;

    (void)self, (void)cell, (void)value;
    return thread_wait((int)milliseconds) != THREAD_WAIT_ERROR || errno == EINTR;
}

bool spk_post(uint64_t thread)
{
    /* Another user's thread cannot be posted, but it is there, and will look at the word itself. */
    return thread_post((tid_t)thread) == 0 || errno == EPERM;
}

uint64_t spk_os_now(void)
{
    return unix_clock(CLOCK_MONOTONIC);
}

unsigned spk_os_cpus(void)
{
    return unix_cpus(sysconf(_SC_NPROCESSORS_ONLN));
}

void spk_os_after_fork(void)
{
    spk_queue_after_fork();
}

const char *spk_os_name(void)
{
    return "aix";
}
