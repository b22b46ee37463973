/* An idle lock costs no system call and no clock read: the kernel kills a child that makes one. */
#include "cases.h"
#include "waiter.h"

#ifdef __linux__
#include "sandbox.h"

static void *use_with_kernel_and_clock_forbidden(void *lock)
{
    check_idle(lock);
    /* x86 reads its clock without entering the kernel, but can be made to trap on that too. */
    (void)prctl(PR_SET_TSC, (long)PR_TSC_SIGSEGV, 0L, 0L, 0L);
    sandbox(SYS_exit_group, SANDBOX_ALLOW, SANDBOX_KILL);

    for (int i = 0; i < 1000; i++) {
        take(lock);
        CHECK_EQUAL(spinpark_trylock(lock), EBUSY);
        release(lock);
        CHECK_EQUAL(spinpark_trylock(lock), 0);
        release(lock);
        CHECK_EQUAL(spinpark_lock_for(lock, MS(1)), 0);
        release(lock);
        CHECK_EQUAL(spinpark_lock_until(lock, 1), 0);
        release(lock);
    }
    return NULL;
}

static void check_self_sufficient(spinpark_t *lock)
{
    if (SANITIZED)
        skip("sanitizers make system calls of their own");
    join_process(start_process(use_with_kernel_and_clock_forbidden, lock));
}
#else
static void check_self_sufficient(spinpark_t *lock)
{
    (void)lock;
    skip("forbidding system calls needs Linux");
}
#endif

TEST(uncontended_lock_needs_no_system_call_or_clock)
{
    check_self_sufficient(new_lock(0));
    check_self_sufficient(new_lock(SPINPARK_SHARED));
}

TEST(once_contended_lock_needs_no_system_call_or_clock)
{
    for (int sharing = 0; sharing <= (int)SPINPARK_SHARED; sharing++) {
        spinpark_t *lock = new_held_lock(sharing);
        hand_over(lock, park_waiter(lock, IN_THREAD));
        check_self_sufficient(lock);
    }
}
