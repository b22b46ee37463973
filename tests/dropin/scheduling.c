/* Holders that are not running. The benchmark judges the rates; here, that waiters step aside. */
#include "cases.h"
#include "crowd.h"
#include "full_speed.h"
#include "program.h"
#include "sandbox.h"

#include <sys/resource.h>

/* The policy needs a privilege, so a filter gives the kernel's answer, and kills for a yield. */
static void pose_as_deadline_thread(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
#ifdef __x86_64__
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = 6;
#else
    (void)context;
    skip("this test knows only the registers of x86-64");
#endif
}

static int lock_as_deadline_thread(subject_t *lock)
{
    const struct sigaction action = {.sa_sigaction = pose_as_deadline_thread,
                                     .sa_flags = SA_SIGINFO};

    CHECK_EQUAL(sigaction(SIGSYS, &action, NULL), 0);
    sandbox(SYS_sched_getscheduler, SANDBOX_TRAP, SANDBOX_ALLOW);
    sandbox(SYS_sched_yield, SANDBOX_KILL, SANDBOX_ALLOW);
    return SUBJECT(lock)(lock);
}

TEST(deadline_thread_never_yields)
{
    if (SANITIZED)
        skip("a sanitizer yields by itself");
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    struct waiter *waiter = start_waiter_with(lock_as_deadline_thread, lock, IN_THREAD);

    AWAIT(parks_of(waiter) > 0);
    hand_over(lock, waiter);
}

static void become_real_time(int priority)
{
    const struct sched_param parameters = {.sched_priority = priority};
    const int saved_errno = errno;
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &parameters) != 0)
        skip("SCHED_FIFO needs a privilege");
    errno = saved_errno;
}

static int lock_in_real_time(subject_t *lock)
{
    become_real_time(2);
    return SUBJECT(lock)(lock);
}

static void check_holder_gets_the_cpu(bool holder_is_real_time)
{
    /* A waiter that never lets go gets the test killed, instead of the machine wedged. */
    const struct rlimit limit = {500000, 500000};
    (void)setrlimit(RLIMIT_RTTIME, &limit);
    confine_to_one_cpu();
    turn_rescue_off();
    if (holder_is_real_time)
        become_real_time(1);

    subject_t *lock = new_lock(SUBJECT_PRIVATE);
    for (int round = 0; round < 4; round++) {
        set("SPINPARK_FAIR_AFTER", round % 2 ? "0" : "1ms");
        take(lock);
        struct waiter *lowly = park_waiter(lock, IN_THREAD);
        struct waiter *urgent = start_waiter_with(lock_in_real_time, lock, IN_THREAD);
        burn_ns(MS(1));
        hand_over(lock, urgent);
        CHECK_EQUAL(finish_waiter(lowly), 0);
        CHECK(urgent->cpu_time < MS(100));
    }
}

TEST(real_time_waiter_lets_an_ordinary_holder_run)
{
    check_holder_gets_the_cpu(false);
}

TEST(real_time_waiter_lets_a_lower_real_time_holder_run)
{
    check_holder_gets_the_cpu(true);
}

static uint64_t cpu_time_of(const struct crowd *crowd)
{
    uint64_t total = 0;
    for (int i = 0; i < crowd->size; i++) {
        clockid_t clock;
        CHECK_EQUAL(pthread_getcpuclockid(crowd->members[i].thread, &clock), 0);
        total += clock_ns(clock);
    }
    return total;
}

static bool waiters_rest_through_a_long_hold(struct crowd *crowd)
{
    take(&crowd->tally.lock);
    const uint64_t before = cpu_time_of(crowd);
    sleep_ns(MS(50));
    const uint64_t used = cpu_time_of(crowd) - before;
    release(&crowd->tally.lock);
    return used < MS(50) * 3 / 100;
}

static int enough;

static void *hold_briefly_again_and_again(void *lock)
{
    while (!PEEK(enough)) {
        take(lock);
        burn_ns(US(1));
        release(lock);
        burn_ns(US(1));
    }
    return NULL;
}

/* Pinned, since a scheduler may keep two threads on one CPU, where spinning cannot pay. */
static void check_spinning_pays(subject_t *lock)
{
    pthread_t threads[2];
    size_t started = 0;
    cpu_set_t allowed;

    enough = 0;
    CHECK_EQUAL(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    for (int cpu = 0; cpu < CPU_SETSIZE && started < COUNT_OF(threads); cpu++) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed)) {
            threads[started] = start_thread(hold_briefly_again_and_again, (void *)lock);
            CHECK_EQUAL(pthread_setaffinity_np(threads[started++], sizeof one, &one), 0);
        }
    }
    const spinpark_stats_t before = counters();
    AWAIT(started == 1 ||
          counters().spin_wins - before.spin_wins > 100 + counters().parks - before.parks);
    POST(enough, 1);
    while (started > 0)
        join_thread(threads[--started]);
}

TEST(waiters_rest_while_the_holder_sleeps_and_spin_again_after)
{
    struct crowd *crowd = add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 8);
    await_first_turns(crowd);
    for (int i = 0; i < 3; i++)
        AWAIT(waiters_rest_through_a_long_hold(crowd));

    finish_crowd(crowd);
    check_spinning_pays(&crowd->tally.lock);
}

TEST(full_speed_returns_whenever_contention_ends)
{
    subject_t *lock = new_lock(SUBJECT_PRIVATE);
    for (int i = 0; i < 8; i++) {
        check_spinning_pays(lock);
        check_full_speed(lock);
    }
}

/* On one CPU a spinner only delays the holder, so a wait that is really contended must park. */
static void check_waiters_park(struct crowd *crowd)
{
    AWAIT(counters().parks > 50);
    finish_crowd(crowd);
}

TEST(program_confined_to_one_cpu_before_start_up_parks)
{
    confine_to_one_cpu();
    if (!is_restarted())
        restart(__func__);
    turn_rescue_off();
    check_waiters_park(add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 8));
}

TEST(program_confined_to_one_cpu_while_contending_parks)
{
    struct crowd *crowd = add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 8);
    cpu_set_t one;

    await_first_turns(crowd);
    confine_to_one_cpu();
    CHECK_EQUAL(sched_getaffinity(0, sizeof one, &one), 0);
    for (int i = 0; i < crowd->size; i++)
        CHECK_EQUAL(pthread_setaffinity_np(crowd->members[i].thread, sizeof one, &one), 0);
    check_waiters_park(crowd);
}

/* As a CPU quota or a debugger does, at any instruction and for longer than any timeout. */
TEST(processes_that_are_stopped_and_continued_keep_exact_counts)
{
    set("SPINPARK_RESCUE_AFTER", "1ms");
    struct crowd *crowd = add_members(new_crowd(SUBJECT_SHARED), IN_PROCESS, 4);

    for (int round = 0; round < 20; round++) {
        for (int i = 0; i <= round % crowd->size; i++)
            stop_process(crowd->members[i].process);
        sleep_ns(MS(2));
        for (int i = 0; i < crowd->size; i++)
            CHECK_EQUAL(kill(crowd->members[i].process, SIGCONT), 0);
        sleep_ns(US(300));
    }
    finish_crowd(crowd);
}

TEST(processes_that_outnumber_the_cpus_park)
{
    confine_to_one_cpu();
    struct crowd *crowd = add_members(new_crowd(SUBJECT_SHARED), IN_PROCESS, 16);
    check_waiters_park(add_members(crowd, IN_THREAD, 4));
}
