/* A child inherits the lock's memory and the library's tables, but none of the waiters. */
#include "cases.h"
#include "crowd.h"
#include "full_speed.h"

static struct crowd unshared;

static void *use_in_child(void *is_held)
{
    subject_t *lock = &unshared.tally.lock;

    if (is_held)
        release(lock);
    else
        CHECK_EQUAL(SUBJECT(init)(lock, SUBJECT_PRIVATE), 0);
    check_full_speed(lock);
    if (SANITIZED || is_emulated())
        return NULL; /* their own locks may be held, so neither can start a thread here */

    take(lock);
    hand_over(lock, park_waiter(lock, IN_THREAD));
    check_full_speed(lock);
    return NULL;
}

static void check_forks_under_contention(bool holding)
{
    turn_rescue_off();
    add_members(init_crowd(&unshared, SUBJECT_PRIVATE), IN_THREAD, 4);
    for (int i = 0; i < 8; i++) {
        set("SPINPARK_FAIR_AFTER", i % 2 ? "0" : "1ms");
        if (holding)
            take(&unshared.tally.lock);
        sleep_ns(US(100) * (unsigned)i);
        const pid_t child = start_process(use_in_child, holding ? &unshared : NULL);
        if (holding)
            release(&unshared.tally.lock);
        join_process(child);
    }
    finish_crowd(&unshared);
}

TEST(child_unlocks_a_contended_lock_that_was_held_across_fork)
{
    check_forks_under_contention(true);
}

TEST(child_forked_under_contention_starts_the_lock_afresh)
{
    check_forks_under_contention(false);
}

static void take_before_fork(void)
{
    take(&unshared.tally.lock);
}

static void release_after_fork(void)
{
    release(&unshared.tally.lock);
}

static void *check_child_is_fast(void *unused)
{
    check_full_speed(&unshared.tally.lock);
    return unused;
}

TEST(fork_handlers_may_take_and_release_a_contended_lock)
{
    turn_rescue_off();
    add_members(init_crowd(&unshared, SUBJECT_PRIVATE), IN_THREAD, 4);
    CHECK_EQUAL(pthread_atfork(take_before_fork, release_after_fork, release_after_fork), 0);
    for (int i = 0; i < 8; i++)
        join_process(start_process(check_child_is_fast, NULL));
    finish_crowd(&unshared);
}

TEST(child_of_a_raw_clone_that_runs_no_fork_handlers_works)
{
#if defined(SYS_fork) && !SANITIZED
    subject_t *lock = &init_crowd(&unshared, SUBJECT_PRIVATE)->tally.lock;

    take(lock);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    const pid_t child = (pid_t)syscall(SYS_fork);
    if (child == 0) {
        release(lock);
        take(lock); /* nothing has told this child that a waiter that starved is gone */
        release(lock);
        check_child_is_fast(NULL);
        _Exit(0);
    }
    join_process(child);
    hand_over(lock, waiter);
#else
    skip("needs fork(2) as a system call of its own, and no sanitizer");
#endif
}
