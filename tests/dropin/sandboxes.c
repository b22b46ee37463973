/* Seccomp filters that refuse, fake or kill on the system calls that the lock uses. */
#include "cases.h"
#include "crowd.h"
#include "program.h"
#include "sandbox.h"

/* What the manuals list for futex(2), and what filters choose. 0 is a fake. */
static const int errors[] = {ENOSYS, EPERM,  EACCES, EINVAL,    EFAULT,
                             ENOMEM, EAGAIN, EINTR,  ETIMEDOUT, 0};

static long filtered_call;
static uint32_t verdict;

static void enter_sandbox(void)
{
    sandbox(filtered_call, verdict, SANDBOX_ALLOW);
}

/* In processes, since libc's own threads cannot do without futex(2). */
static void *contend_in_processes(void *unused)
{
    struct crowd *crowd = new_crowd(SUBJECT_SHARED);

    take(&crowd->tally.lock);
    add_members(crowd, IN_PROCESS, 3);
    sleep_ns(MS(2));
    CHECK_EQUAL(crowd->tally.count, 0);
    release(&crowd->tally.lock);
    finish_crowd(crowd);
    return unused;
}

static void *sleep_long_and_contend(void *unused)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);

    let_sleep_deepen();
    hand_over(lock, waiter);
    finish_crowd(add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 3));
    return unused;
}

/* Runs `scenario` under each error, with the filter installed before or after start-up. */
static void check_refusals(long call, void *(*scenario)(void *), const char *case_to_restart)
{
    for (size_t i = 0; i < COUNT_OF(errors) && !is_restarted(); i++) {
        const pid_t child = fork_checked();
        if (child == 0) {
            filtered_call = call;
            verdict = SANDBOX_FAIL(errors[i]);
            enter_sandbox();
            if (case_to_restart)
                restart(case_to_restart);
            scenario(NULL);
            _Exit(0);
        }
        printf("error %d\n", errors[i]);
        (void)fflush(stdout);
        join_process(child);
    }
    if (is_restarted())
        scenario(NULL);
}

TEST(futex_refused_from_the_start)
{
    turn_rescue_off();
    check_refusals(SYS_futex, contend_in_processes, __func__);
}

TEST(futex_refused_later)
{
    turn_rescue_off();
    check_refusals(SYS_futex, contend_in_processes, NULL);
}

static void *unlock_in_sandbox(void *lock)
{
    enter_sandbox();
    errno = EDOM;
    release(lock);
    CHECK_EQUAL(errno, EDOM);
    return NULL;
}

TEST(sleeper_recovers_when_only_the_unlocker_is_refused_futex)
{
    set("SPINPARK_RESCUE_AFTER", "5ms");
    filtered_call = SYS_futex;
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
        struct waiter *waiter = park_waiter(lock, IN_THREAD);
        verdict = SANDBOX_FAIL(errors[i]);
        /* Not joined: ending a thread can need futex(2) too. */
        start_thread(unlock_in_sandbox, (void *)lock);
        CHECK_EQUAL(finish_waiter(waiter), 0);
    }
}

static int lock_in_sandbox(subject_t *lock)
{
    enter_sandbox();
    return SUBJECT(lock)(lock);
}

TEST(waiter_that_is_refused_futex_sleeps_instead_of_spinning)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);

    filtered_call = SYS_futex;
    verdict = SANDBOX_FAIL(EPERM);
    struct waiter *waiter = start_waiter_with(lock_in_sandbox, lock, IN_THREAD);
    sleep_ns(MS(80));
    hand_over(lock, waiter);
    CHECK(waiter->cpu_time < waiter->waited / 2);
}

/* A handful of turns would do. The rest are for a scheduler that keeps the waiter off the CPU. */
TEST(waiter_that_is_refused_futex_is_not_starved_by_a_rival_that_only_tries)
{
    filtered_call = SYS_futex;
    verdict = SANDBOX_FAIL(EPERM);
    deny_luck();
    for (int trial = 0; trial < 5; trial++) {
        subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
        struct waiter *waiter = start_waiter_with(lock_in_sandbox, lock, IN_THREAD);

        for (int turns = 0; !PEEK(waiter->finished); turns++) {
            CHECK(turns < 200);
            sleep_ns(MS(2));
            release(lock);
            AWAIT(SUBJECT(trylock)(lock) == 0);
        }
        CHECK_EQUAL(finish_waiter(waiter), 0);
    }
}

static void restart_where_it_kills(long call, const char *name, const char *value,
                                   const char *test_case)
{
    if (is_restarted())
        return;
    CHECK_EQUAL(setenv(name, value, 1), 0);
    filtered_call = call;
    verdict = SANDBOX_KILL;
    enter_sandbox();
    restart(test_case);
}

/* It is slow to set up in a threaded process, and interrupts the CPUs of other processes. */
TEST(membarrier_is_never_called)
{
#ifndef __GLIBC__
    skip("musl's own pthread_create() calls membarrier(2)");
#endif
    restart_where_it_kills(SYS_membarrier, "SPINPARK_MEMBARRIER", "on", __func__);
    sleep_long_and_contend(NULL);
}

TEST(setting_avoids_a_filter_that_kills_on_futex)
{
    restart_where_it_kills(SYS_futex, "SPINPARK_PARK", "sleep", __func__);
    contend_in_processes(NULL);
}
