/* Hosts that replace libc's functions or filter system calls. */
#include "cases.h"
#include "mutexes.h"
#include "replace.h"

#define SANDBOX_PRCTL LIBC(prctl) /* like a filter that the program was started under */
#include "sandbox.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

REPLACE(clock_gettime);
REPLACE(gettimeofday);
REPLACE(clock_nanosleep);
REPLACE(nanosleep);
REPLACE(syscall);
REPLACE(sched_yield);
REPLACE(gettid);
REPLACE(getpid);

static int timeouts;

/* Each way of waiting, and then an unlock that wakes another. */
static void *wait_every_way(void *unused)
{
    static const long allowed[] = {DOCUMENTED_CALLS SYS_exit, SYS_exit_group, SYS_madvise,
                                   SYS_rt_sigprocmask}; /* the last four end a thread */
    const struct timespec wall = time_in(CLOCK_REALTIME, MS(2));
    const struct timespec steady = time_in(CLOCK_MONOTONIC, MS(4));

    sandbox_calls(allowed, COUNT_OF(allowed), SANDBOX_ALLOW, SANDBOX_KILL);
    in_lock_call = true;
    CHECK_EQUAL(pthread_mutex_trylock(&mutex), EBUSY);
    CHECK_EQUAL(pthread_mutex_timedlock(&mutex, &wall), ETIMEDOUT);
    CHECK_EQUAL(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &steady), ETIMEDOUT);
    __atomic_add_fetch(&timeouts, 1, __ATOMIC_RELEASE);
    lock(&mutex);
    unlock(&mutex);
    in_lock_call = false;
    return unused;
}

TEST(waiting_needs_no_replaced_function_and_only_the_documented_system_calls)
{
    pthread_t threads[3];

    lock(&mutex);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(wait_every_way, NULL);
    AWAIT(PEEK(timeouts) == COUNT_OF(threads));
    sleep_ns(MS(5));
    unlock(&mutex);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK(PEEK(replaced_calls) > 0);
}

static void *lock_for_the_first_time(void *unused)
{
    sandbox(SYS_exit_group, SANDBOX_ALLOW, SANDBOX_KILL);
    lock(&mutex);
    unlock(&mutex);
    CHECK_EQUAL(pthread_mutex_destroy(&mutex), 0);
    return unused;
}

TEST(even_a_threads_first_lock_makes_no_system_call)
{
    join_process(start_process(lock_for_the_first_time, NULL));
}
