/* Linux: futex(2) to wait. */
#include "os.h"

#include "arch.h"
#include "base/checkers.h"
#include "linux/call.h"
#include "linux/confine.h"
#include "linux/policy.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <time.h>

/* The kernel's constants, spelt out because musl ships no kernel headers. */
enum {
    FUTEX_WAKE = 1,
    FUTEX_WAIT_BITSET = 9,
    FUTEX_WAKE_BITSET = 10,
    FUTEX_PRIVATE = 128
};

/* Futex bit sets. Every sleeper answers to ANYONE; those at the front also to FRONT. */
enum {
    ANYONE = 1,
    FRONT = 2
};

/* Set once a filter has failed a wake: from then on a sleeper might never be woken. */
static volatile uint32_t wakes_refused;
RACES_BY_DESIGN(wakes_refused);

/* Set once a waiter has had to sleep where no wake finds it. */
static volatile uint32_t waits_refused;
RACES_BY_DESIGN(waits_refused);

static enum os_wait_result refuse_wait(void)
{
    arch_store(&waits_refused, 1);
    return OS_REFUSED;
}

static long futex(struct os_queue queue, int operation, uint32_t value,
                  const struct kernel_timespec *deadline, int bits)
{
    return linux_call(CALL_FUTEX, queue.word, queue.shared ? operation : operation | FUTEX_PRIVATE,
                      value, deadline, NULL, bits);
}

enum os_wait_result spk_os_wait(struct os_queue queue, uint32_t expected, bool at_front,
                                uint64_t deadline)
{
    const struct kernel_timespec time = kernel_timespec(deadline);

    if (arch_load(&wakes_refused))
        return refuse_wait();
    volatile uint32_t *timed = deadline == NEVER ? NULL : spk_timed_sleep_begin();
    if (deadline != NEVER && !timed)
        return refuse_wait();
    const long result = futex(queue, FUTEX_WAIT_BITSET, expected, timed ? &time : NULL,
                              at_front ? ANYONE | FRONT : ANYONE);
    if (timed)
        spk_unusual_call_end(timed);
    /* A signal costs the sleeper its place in the kernel's queue. As a wake-up, it earns a new one
     * at the front. An unchained queue has no front. */
    if (result == 0 || (result == -EINTR && !queue.is_unchained))
        return OS_WOKEN;
    if (result == -EAGAIN || result == -EINTR)
        return OS_CHANGED;
    /* Ask the clock, since a seccomp filter can return any errno. */
    return spk_os_now() >= deadline ? OS_EXPIRED : refuse_wait();
}

static bool wake(struct os_queue queue, uint32_t most)
{
    const long result = futex(queue, FUTEX_WAKE, most, NULL, 0);
    /* EFAULT and EINVAL only mean that the next owner has unmapped or reused the memory. */
    if (result < 0 && result != -EFAULT && result != -EINVAL)
        arch_store(&wakes_refused, 1);
    return result > 0;
}

static bool wake_front(struct os_queue queue)
{
    volatile uint32_t *call = spk_unusual_call_begin();

    if (!call)
        return false;
    const long result = futex(queue, FUTEX_WAKE_BITSET, 1, NULL, FRONT);
    spk_unusual_call_end(call);
    return result > 0;
}

bool spk_os_wake(struct os_queue queue, bool front_first)
{
    return (front_first && wake_front(queue)) || wake(queue, 1);
}

bool spk_os_wake_all(struct os_queue queue)
{
    return wake(queue, INT32_MAX);
}

bool spk_os_sees_all_sleepers(struct os_queue queue)
{
    (void)queue;
    return !arch_load(&waits_refused);
}

/* A filter that makes even futex fail was not written for glibc's locks. */
void spk_os_sleep(uint64_t nanoseconds)
{
    const struct kernel_timespec time = kernel_timespec(nanoseconds);
    const uint32_t nobodys = 0;
    volatile uint32_t *call = spk_unusual_call_begin();

    if (!call) {
        const uint64_t until = time_after(spk_os_now(), nanoseconds);
        if (spk_os_wait((struct os_queue){.word = &nobodys}, 0, false, until) != OS_REFUSED)
            return;
        while (!(call = spk_timed_sleep_begin()))
            if (spk_os_now() >= until)
                return;
    }
    (void)linux_call(CALL_CLOCK_NANOSLEEP, CLOCK_MONOTONIC, 0, &time, NULL);
    spk_unusual_call_end(call);
}

/* A SCHED_DEADLINE thread would give up its whole period. */
void spk_os_yield(void)
{
    volatile uint32_t *call = spk_os_has_deadline_policy() ? NULL : spk_unusual_call_begin();

    if (!call)
        return;
    (void)linux_call(SYS_sched_yield);
    spk_unusual_call_end(call);
}

unsigned spk_os_cpu(void)
{
    const int cpu = spk_os_is_confined() ? 0 : sched_getcpu();
    return cpu > 0 ? (unsigned)cpu : 0;
}

unsigned spk_os_cpus(void)
{
    /* sysconf() would open a file. Bits count CPUs that the process may use at this moment. */
    unsigned char mask[1024] = {0};
    unsigned cpus = 0;

    if (linux_call(SYS_sched_getaffinity, 0, sizeof mask, mask) > 0)
        for (size_t bit = 0; bit < 8 * sizeof mask; bit++)
            cpus += (mask[bit / 8] >> (bit % 8)) & 1U;
    return cpus ? cpus : 1;
}

uint64_t spk_os_thread_id(void)
{
    /* A thread's CPU clock is named after its id, which libc knows without a system call. */
    clockid_t clock = 0;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~(uint32_t)clock >> 3 : 0;
}

uint32_t spk_os_process_id(void)
{
    volatile uint32_t *call = spk_unusual_call_begin();

    if (!call)
        return 0;
    const long process = linux_call(SYS_getpid);
    spk_unusual_call_end(call);
    return process > 0 ? (uint32_t)process : 0;
}

/* glibc gives each thread a list of robust mutexes, which the kernel drops when the thread exits.
 */
static bool has_lost_robust_list(uint64_t thread_id)
{
#ifdef __GLIBC__
    void *list = NULL;
    size_t size = 0;
    return linux_call(SYS_get_robust_list, thread_id, &list, &size) == 0 && !list;
#else
    (void)thread_id;
    return false;
#endif
}

/* The first thread keeps its id until the process ends. */
bool spk_os_thread_may_live(uint64_t thread_id)
{
    const long process = linux_call(SYS_getpid);

    if (thread_id == (uint64_t)process)
        return !has_lost_robust_list(thread_id);
    return linux_call(SYS_tgkill, process, thread_id, 0) != -ESRCH;
}

bool spk_os_is_set_id(void)
{
    return getauxval(AT_SECURE) != 0;
}

void spk_os_after_fork(void)
{
    spk_unusual_calls_after_fork(); /* the kernel keeps the queues */
}

const char *spk_os_name(void)
{
    return "futex";
}
