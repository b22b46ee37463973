/* Linux: futex(2) to wait, membarrier(2) as the asymmetric fence. */
#include "os.h"

#include "arch.h"
#include "base/arithmetic.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The kernel's constants, spelt out because musl ships no kernel headers. */
enum {
    FUTEX_WAIT_BITSET = 9,
    FUTEX_WAKE_BITSET = 10,
    FUTEX_PRIVATE = 128,
    MEMBARRIER_PRIVATE_EXPEDITED = 8,
    MEMBARRIER_REGISTER_PRIVATE_EXPEDITED = 16
};

/* Futex bit sets. Every sleeper answers to ANYONE; those at the front also to FRONT. */
enum {
    ANYONE = 1,
    FRONT = 2
};

/* The kernel's timespec, which differs from libc's when a 32-bit program has a 64-bit time_t. */
#if defined(SYS_futex) && !(defined(__x86_64__) && defined(__ILP32__))
typedef long kernel_time;
#else
typedef int64_t kernel_time;
#endif
#ifndef SYS_futex
#define SYS_futex           SYS_futex_time64
#define SYS_clock_nanosleep SYS_clock_nanosleep_time64
#endif

struct kernel_timespec {
    kernel_time seconds;
    kernel_time nanoseconds;
};

/* Set once a filter has failed a wake: from then on a sleeper might never be woken. */
static volatile uint32_t wakes_refused;

static struct kernel_timespec kernel_timespec(uint64_t nanoseconds)
{
    struct kernel_timespec time;
    time.seconds = (kernel_time)min_u64(nanoseconds / SECOND, INT32_MAX);
    time.nanoseconds = (kernel_time)(nanoseconds % SECOND);
    return time;
}

static long futex(struct os_queue queue, int operation, uint32_t value,
                  const struct kernel_timespec *deadline, int bits)
{
    return syscall(SYS_futex, queue.word, queue.shared ? operation : operation | FUTEX_PRIVATE,
                   value, deadline, NULL, bits);
}

enum os_wait_result spk_os_wait(struct os_queue queue, uint32_t expected, bool at_front,
                                uint64_t deadline)
{
    const struct kernel_timespec time = kernel_timespec(deadline);

    if (arch_load(&wakes_refused))
        return OS_REFUSED;
    /* A signal costs the sleeper its place in the kernel's queue. As a wake-up, it earns a new one
     * at the front. */
    if (futex(queue, FUTEX_WAIT_BITSET, expected, deadline == NEVER ? NULL : &time,
              at_front ? ANYONE | FRONT : ANYONE) == 0 ||
        errno == EINTR)
        return OS_WOKEN;
    if (errno == EAGAIN)
        return OS_CHANGED;
    /* Ask the clock, since a seccomp filter can return any errno. */
    return spk_os_now() >= deadline ? OS_EXPIRED : OS_REFUSED;
}

void spk_os_wake(struct os_queue queue, bool front_first)
{
    if (front_first && futex(queue, FUTEX_WAKE_BITSET, 1, NULL, FRONT) > 0)
        return;
    /* EFAULT and EINVAL only mean that the next owner has unmapped or reused the memory. */
    if (futex(queue, FUTEX_WAKE_BITSET, 1, NULL, ANYONE) < 0 && errno != EFAULT && errno != EINVAL)
        arch_store(&wakes_refused, 1);
}

void spk_os_sleep(uint64_t nanoseconds)
{
    const struct kernel_timespec time = kernel_timespec(nanoseconds);
    /* libc's wrapper is a cancellation point. */
    (void)syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, NULL);
}

uint64_t spk_os_now(void)
{
    struct timespec time = {0, 0};
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

bool spk_os_prepare_fence(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

bool spk_os_fence_all_threads(void)
{
    return syscall(SYS_membarrier, MEMBARRIER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

unsigned spk_os_cpus(void)
{
    /* sysconf() would open a file. Bits count CPUs that the process may use at this moment. */
    unsigned char mask[1024] = {0};
    unsigned cpus = 0;

    if (syscall(SYS_sched_getaffinity, 0, sizeof mask, mask) > 0)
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

bool spk_os_thread_may_live(uint64_t thread_id)
{
    return syscall(SYS_tgkill, getpid(), (pid_t)thread_id, 0) == 0 || errno != ESRCH;
}

bool spk_os_is_set_id(void)
{
    return getauxval(AT_SECURE) != 0;
}

void spk_os_after_fork(void)
{
    /* The kernel keeps the queues, and the child inherits the fence's registration. */
}

const char *spk_os_name(void)
{
    return "futex";
}
