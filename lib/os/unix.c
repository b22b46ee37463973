/* What the AIX, HP-UX and POSIX back ends answer alike. */
#include "os.h"

#include "copies.h"
#include "post.h"
#include "unix.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

void spk_os_sleep(uint64_t nanoseconds)
{
    const struct timespec time = unix_timespec(nanoseconds);
    int cancel_state = 0;

    /* Rather than sleep ten times too long. Callers' sleeps grow, so they soon sleep in earnest. */
    if (nanoseconds < spk_post_traits.shortest_sleep / 10) {
        spk_os_yield();
        return;
    }
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    (void)nanosleep(&time, NULL);
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
}

void spk_os_yield(void)
{
    (void)sched_yield();
}

bool spk_os_joins_copies(void)
{
    return false;
}

bool spk_os_visit_copies(copy_visitor *visit)
{
    (void)visit;
    return false;
}

unsigned spk_os_cpu(void)
{
    return 0;
}

uint64_t spk_os_thread_id(void)
{
    return 0; /* it would cost a system call */
}

uint32_t spk_os_process_id(void)
{
    return (uint32_t)getpid();
}

bool spk_os_thread_may_live(uint64_t thread_id)
{
    (void)thread_id;
    return true;
}

bool spk_os_is_set_id(void)
{
    return getuid() != geteuid() || getgid() != getegid();
}
