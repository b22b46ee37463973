/* HP-UX 11i: pw_wait() and pw_post() under queue.c. Threads must have system scope. */
#include "os.h"

#include "post.h"
#include "unix.h"

#include <errno.h>
#include <string.h>
#include <sys/mpctl.h>
#include <sys/time.h>

#include <sys/pw.h> /* after sys/time.h, as postwait(2) has it */

/* The manual leaves ukid_t opaque, so its bytes travel in a name. Inverted: 0 may be a valid id. */
typedef char ukid_t_must_fit_in_64_bits[sizeof(ukid_t) <= sizeof(uint64_t) ? 1 : -1];

/* Timers tick at 10 ms, unless the administrator has set hires_timeout_enable. */
const struct post_traits spk_post_traits = {
    .reaches_other_processes = true,
    .shortest_wait = 10 * MILLISECOND,
    .shortest_sleep = 10 * MILLISECOND,
};

uint64_t spk_post_self(void)
{
    ukid_t id; /* never cached: fork changes it */
    uint64_t bytes = 0;

    if (pw_getukid(&id) != 0)
        return 0;
    memcpy(&bytes, &id, sizeof id);
    return ~bytes;
}

bool spk_post_wait(uint64_t self, const volatile uint32_t *cell, uint32_t value,
                   uint64_t nanoseconds)
{
    struct timespec overwritten = unix_timespec(min_u64(nanoseconds, LONGEST_POST_WAIT));

    (void)self, (void)cell, (void)value;
    /* Expiry may be reported as either of the last two. */
    return pw_wait(&overwritten) == 0 || errno == EINTR || errno == EAGAIN || errno == ETIMEDOUT;
}

bool spk_post(uint64_t thread)
{
    const uint64_t bytes = ~thread;
    ukid_t id;

    memcpy(&id, &bytes, sizeof id);
    return pw_post(id) == 0;
}

uint64_t spk_os_now(void)
{
    return (uint64_t)gethrtime(); /* there is no CLOCK_MONOTONIC */
}

unsigned spk_os_cpus(void)
{
    return unix_cpus(mpctl(MPC_GETNUMSPUS, 0, 0));
}

void spk_os_after_fork(void)
{
    spk_queue_after_fork();
}

const char *spk_os_name(void)
{
    return "hpux";
}
