#include "kernel.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND UINT64_C(1000000000)

enum {
    FUTEX_WAIT = 0,
    FUTEX_WAKE = 1,
    MOST_THREAD_IDS = 1 << 22
};

struct kernel_controls *kernel;
static int *pending; /* by Linux thread id, so a new thread may inherit a stale post */

static void *shared_zeroes(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

__attribute__((constructor(101))) static void boot(void)
{
    pending = shared_zeroes(MOST_THREAD_IDS * sizeof *pending);
    kernel = shared_zeroes(sizeof *kernel);
    kernel->awkward = getenv("SIMULATE_AWKWARDLY") != NULL;
    kernel->endless_from = kernel->awkward ? 1 : UINT_MAX;
}

long kernel_self(void)
{
    return syscall(SYS_gettid);
}

uint64_t kernel_now(void)
{
    struct timespec time = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static int sleep_unless_posted(int *post, uint64_t nanoseconds)
{
    const long timeout[2] = {(long)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    const bool endless =
        nanoseconds / SECOND >= __atomic_load_n(&kernel->endless_from, __ATOMIC_RELAXED);

    __atomic_add_fetch(&kernel->sleepers, 1, __ATOMIC_RELEASE);
    const int error = syscall(SYS_futex, post, FUTEX_WAIT, 0, endless ? NULL : timeout) ? errno : 0;
    __atomic_sub_fetch(&kernel->sleepers, 1, __ATOMIC_RELEASE);
    return error;
}

enum kernel_outcome kernel_wait(uint64_t *nanoseconds)
{
    static unsigned waits;
    int *post = &pending[kernel_self()];
    const uint64_t started = kernel_now();
    const uint64_t limit = *nanoseconds;

    if (__atomic_load_n(&kernel->refuses_waits, __ATOMIC_RELAXED))
        return KERNEL_REFUSED;
    if (__atomic_load_n(&kernel->awkward, __ATOMIC_RELAXED)) {
        const unsigned turn = __atomic_fetch_add(&waits, 1, __ATOMIC_RELAXED) % 5;
        if (turn == 0)
            __atomic_store_n(post, 1, __ATOMIC_RELAXED);
        else if (turn == 1)
            return KERNEL_INTERRUPTED;
    }
    while (!__atomic_exchange_n(post, 0, __ATOMIC_ACQUIRE)) {
        if (*nanoseconds == 0)
            return KERNEL_EXPIRED;
        const int error = sleep_unless_posted(post, *nanoseconds);
        const uint64_t spent = kernel_now() - started;
        *nanoseconds = spent < limit ? limit - spent : 0;
        if (error == EINTR)
            return KERNEL_INTERRUPTED;
    }
    return KERNEL_POSTED;
}

bool kernel_post(long thread)
{
    if (thread <= 0 || thread >= MOST_THREAD_IDS)
        return false;
    __atomic_store_n(&pending[thread], 1, __ATOMIC_RELEASE);
    if (syscall(SYS_futex, &pending[thread], FUTEX_WAKE, 1) > 0 || kill((pid_t)thread, 0) == 0)
        return true;
    __atomic_add_fetch(&kernel->posts_to_the_dead, 1, __ATOMIC_RELAXED);
    return false;
}

bool kernel_refuses_post(long thread)
{
    if (!__atomic_load_n(&kernel->other_processes_are_other_users, __ATOMIC_RELAXED) ||
        thread <= 0 || kill((pid_t)thread, 0) != 0 || syscall(SYS_tgkill, getpid(), thread, 0) == 0)
        return false;
    __atomic_add_fetch(&kernel->refused_posts, 1, __ATOMIC_RELAXED);
    return true;
}
