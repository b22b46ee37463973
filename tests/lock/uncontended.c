/* An idle lock costs no system call and no clock read: the kernel kills a child that makes one. */
#include "cases.h"
#include "turnstile.h"
#include "visitor.h"

#ifdef __linux__
#include "sandbox.h"
#endif

static void forbid_kernel_and_clock(void)
{
    if (SANITIZED)
        skip("sanitizers make system calls of their own");
#ifdef __linux__
    /* x86 reads its clock without entering the kernel, but can be made to trap on that too. */
    (void)prctl(PR_SET_TSC, (long)PR_TSC_SIGSEGV, 0L, 0L, 0L);
    sandbox(SYS_exit_group, SANDBOX_ALLOW, SANDBOX_KILL);
#else
    skip("forbidding system calls needs Linux");
#endif
}

static void *use_lock(void *lock)
{
    check_idle(lock);
    forbid_kernel_and_clock();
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
    join_process(start_process(use_lock, lock));
}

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

static void *use_rwlock(void *lock)
{
    check_rwlock_idle(lock);
    forbid_kernel_and_clock();
    for (int i = 0; i < 1000; i++) {
        const struct role *role = &roles[i % 2];
        enter_as(role, lock);
        CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
        for (int more = 0; role == READER && more < 3; more++)
            enter_as(READER, lock);
        for (int more = 0; role == READER && more < 3; more++)
            leave_as(READER, lock);
        leave_as(role, lock);
        CHECK_EQUAL(role->lock_for(lock, MS(1)), 0);
        leave_as(role, lock);
        CHECK_EQUAL(role->lock_until(lock, 1), 0);
        leave_as(role, lock);
    }
    return NULL;
}

TEST(rwlock_that_nobody_waits_for_needs_no_system_call_or_clock)
{
    if (HAS_INNER_SPINLOCK)
        skip("PA-RISC blocks signals around each change");
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        spinpark_rwlock_t *lock = new_rwlock(sharing);
        join_process(start_process(use_rwlock, lock));
        for (const struct conflict *each = conflicts; each->holder; each++) {
            enter_as(each->holder, lock);
            make_way(each->holder, lock, park_visitor(each->waiter, lock));
            join_process(start_process(use_rwlock, lock));
        }
    }
}

static void *notify_nobody(void *cond)
{
    forbid_kernel_and_clock();
    for (int i = 0; i < 1000; i++) {
        CHECK_EQUAL(spinpark_cond_signal(cond), 0);
        CHECK_EQUAL(spinpark_cond_broadcast(cond), 0);
    }
    return NULL;
}

TEST(signal_with_nobody_waiting_needs_no_system_call_or_clock)
{
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        struct turnstile *turnstile = new_turnstile(sharing);
        join_process(start_process(notify_nobody, turnstile->cond));

        check_sleepers_pass(turnstile, IN_THREAD);
        join_process(start_process(notify_nobody, turnstile->cond));

        take(&turnstile->lock);
        while (spinpark_cond_wait_for(turnstile->cond, &turnstile->lock, MS(2)) == 0)
            continue;
        join_process(start_process(notify_nobody, turnstile->cond));
    }
}
