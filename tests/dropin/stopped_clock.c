/* A program that replaces the clock, as time-faking libraries do. libc's spinlock reads none. */
#include "cases.h"
#include "waiter.h"

#include <sys/syscall.h>

static __thread enum {
    RUNNING,
    STOPPED,
    FAILING
} own_clock;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (own_clock == RUNNING)
        return (int)syscall(SYS_clock_gettime, clock, time);
    if (own_clock == FAILING)
        return -1;
    *time = (struct timespec){.tv_sec = 5};
    return 0;
}

static bool fails;

static int lock_without_time(subject_t *lock)
{
    own_clock = fails ? FAILING : STOPPED;
    const int result = SUBJECT(lock)(lock);
    own_clock = RUNNING;
    return result;
}

static void check_waiter_gets_the_lock(void)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    struct waiter *waiter = start_waiter_with(lock_without_time, lock, IN_THREAD);
    AWAIT(parks_of(waiter) > 0);
    hand_over(lock, waiter);
}

TEST(clock_may_stand_still)
{
    check_waiter_gets_the_lock();
}

TEST(clock_may_fail)
{
    fails = true;
    check_waiter_gets_the_lock();
}
