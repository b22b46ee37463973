/* What programs rely on in glibc's conditions, which is more than POSIX promises. */
#include "cases.h"
#include "draw.h"
#include "mutexes.h"

#include <semaphore.h>
#include <setjmp.h>

#define MOST_WAITERS 64

static struct monitor {
    pthread_mutex_t *mutex;
    pthread_cond_t *cond;
    int begun, ended; /* waits */
    int is_over;
} monitor;

static void open_monitor(void)
{
    monitor = (struct monitor){.mutex = shared_memory(sizeof(pthread_mutex_t)),
                               .cond = shared_memory(sizeof(pthread_cond_t))};
}

/* Returns with the mutex, once that many waits have begun. */
static void lock_once_begun(int waits)
{
    const uint64_t give_up_at = now_ns() + PATIENCE;

    for (lock(monitor.mutex); monitor.begun < waits; lock(monitor.mutex)) {
        unlock(monitor.mutex);
        CHECK(now_ns() < give_up_at);
        (void)sched_yield();
    }
}

/* Each way in turn. None gives up before the test would. */
static void wait_held(void)
{
    const int way = monitor.begun++ % 4;
    const clockid_t clock = way == 1 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    const struct timespec deadline = time_in(clock, 2 * PATIENCE);

    errno = EDOM;
    CHECK_EQUAL(way == 0   ? pthread_cond_wait(monitor.cond, monitor.mutex)
                : way == 1 ? pthread_cond_clockwait(monitor.cond, monitor.mutex, clock, &deadline)
                : way == 2 ? pthread_cond_timedwait(monitor.cond, monitor.mutex, &deadline)
                           : cnd_wait((cnd_t *)monitor.cond, (mtx_t *)monitor.mutex),
                0);
    CHECK_EQUAL(errno, EDOM);
    CHECK_EQUAL(monitor.mutex->__data.__owner, own_thread_id());
    POST(monitor.ended, monitor.ended + 1);
}

static void *wait_once(void *unused)
{
    lock(monitor.mutex);
    wait_held();
    unlock(monitor.mutex);
    return unused;
}

static void *wait_until_over(void *waits)
{
    lock(monitor.mutex);
    while (!monitor.is_over) {
        wait_held();
        if (waits)
            __atomic_add_fetch((int *)waits, 1, __ATOMIC_RELEASE);
    }
    unlock(monitor.mutex);
    return NULL;
}

static pthread_t threads[MOST_WAITERS];

static void start_waiters(int count, void *(*run)(void *))
{
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(run, NULL);
}

static void finish_waiters(int count)
{
    lock(monitor.mutex);
    monitor.is_over = 1;
    unlock(monitor.mutex);
    CHECK_EQUAL(pthread_cond_broadcast(monitor.cond), 0);
    for (int i = 0; i < count; i++)
        join_thread(threads[i]);
    check_unused(monitor.mutex);
}

/* Stress runs for a time, so that it is short under emulation and under load. */
#define FOR_A_WHILE(round)                                                                         \
    for (uint64_t round = 0, end = now_ns() + MS(150); (round) < 20 || now_ns() < end; (round)++)

/* ---- Signals and broadcasts ---- */

/* Before 2.41, glibc may return without cause if a signal comes while another is being taken. */
static void notify_in_turn(int waiters, bool wakes_all)
{
    uint64_t random = 1;
    int woken = 0;

    open_monitor();
    start_waiters(waiters, wait_until_over);
    FOR_A_WHILE(round)
    {
        lock_once_begun(waiters + woken);
        CHECK_EQUAL(monitor.ended, woken);
        unlock(monitor.mutex);
        burn_ns(draw(&random, round % 16 ? US(2) : US(80)));
        if (round % 2)
            CHECK_EQUAL((wakes_all ? cnd_broadcast : cnd_signal)((cnd_t *)monitor.cond), 0);
        else
            CHECK_EQUAL((wakes_all ? pthread_cond_broadcast : pthread_cond_signal)(monitor.cond),
                        0);
        woken += wakes_all ? waiters : 1;
    }
    finish_waiters(waiters);
}

TEST(one_signal_ends_one_wait)
{
    notify_in_turn(1, false);
    notify_in_turn(3, false);
}

TEST(one_broadcast_ends_each_wait_once)
{
    notify_in_turn(1, true);
    notify_in_turn(5, true);
}

TEST(a_broadcast_reaches_more_waiters_than_can_spin)
{
    open_monitor();
    start_waiters(MOST_WAITERS, wait_once);
    lock_once_begun(MOST_WAITERS);
    unlock(monitor.mutex);
    finish_waiters(MOST_WAITERS);
}

TEST(a_later_waiter_does_not_take_a_signal)
{
    FOR_A_WHILE(round)
    {
        open_monitor();
        start_waiters(1, wait_once);
        lock_once_begun(1);
        CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
        const struct timespec soon = time_in(CLOCK_REALTIME, US(100));
        CHECK_EQUAL(pthread_cond_timedwait(monitor.cond, monitor.mutex, &soon), ETIMEDOUT);
        unlock(monitor.mutex);
        join_thread(threads[0]);
    }
}

TEST(a_sleeper_is_not_starved_by_a_waiter_that_keeps_coming_back)
{
    int sleepers_waits = 0;

    open_monitor();
    threads[0] = start_thread(wait_until_over, &sleepers_waits);
    lock_once_begun(1);
    unlock(monitor.mutex);
    sleep_ns(MS(40));
    threads[1] = start_thread(wait_until_over, NULL);
    for (int signals = 0; !PEEK(sleepers_waits); signals++) {
        CHECK(signals < 1000);
        lock_once_begun(2 + signals);
        CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
        unlock(monitor.mutex);
    }
    finish_waiters(2);
}

TEST(a_handler_does_not_end_a_wait)
{
    handle_signal(SIGUSR1, ignore_signal);
    open_monitor();
    start_waiters(4, wait_once);
    for (int i = 0; i < 400; i++) {
        CHECK_EQUAL(pthread_kill(threads[i % 4], SIGUSR1), 0);
        sleep_ns(US(10));
    }
    lock_once_begun(4);
    CHECK_EQUAL(monitor.ended, 0);
    CHECK_EQUAL(pthread_mutex_unlock(monitor.mutex), 0);
    CHECK_EQUAL(pthread_mutex_destroy(monitor.mutex), EBUSY); /* the waiters are its users */
    finish_waiters(4);
}

/* ---- Ends ---- */

TEST(a_condition_may_be_unmapped_straight_after_a_broadcast)
{
    FOR_A_WHILE(round)
    {
        open_monitor();
        start_waiters(3, wait_once);
        lock_once_begun(3);
        burn_ns(round % 8 * US(10));
        CHECK_EQUAL(pthread_cond_broadcast(monitor.cond), 0);
        CHECK_EQUAL(pthread_cond_destroy(monitor.cond), 0);
        CHECK_EQUAL(mprotect(monitor.cond, sizeof(pthread_cond_t), PROT_NONE), 0);
        unlock(monitor.mutex);
        for (int i = 0; i < 3; i++)
            join_thread(threads[i]);
    }
}

static void *wait_briefly(void *time)
{
    const struct timespec deadline = time_in(CLOCK_REALTIME, *(const uint64_t *)time);

    lock(monitor.mutex);
    monitor.begun++;
    const int result = pthread_cond_timedwait(monitor.cond, monitor.mutex, &deadline);
    CHECK(result == 0 || (result == ETIMEDOUT &&
                          clock_ns(CLOCK_REALTIME) / MS(1000) >= (uint64_t)deadline.tv_sec));
    POST(monitor.ended, monitor.ended + (result == 0));
    unlock(monitor.mutex);
    return NULL;
}

TEST(a_waiter_that_times_out_takes_no_signal_with_it)
{
    FOR_A_WHILE(round)
    {
        uint64_t time = round % 16 * US(10);

        open_monitor();
        const pthread_t impatient = start_thread(wait_briefly, &time);
        start_waiters(1, wait_once);
        lock_once_begun(2);
        unlock(monitor.mutex);
        CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
        join_thread(impatient);
        AWAIT(PEEK(monitor.ended));
        finish_waiters(1);
    }
}

static void unlock_as_owner(void *unused)
{
    (void)unused;
    CHECK_EQUAL(monitor.mutex->__data.__owner, own_thread_id());
    unlock(monitor.mutex);
}

static void *wait_to_be_cancelled(void *unused)
{
    lock(monitor.mutex);
    pthread_cleanup_push(unlock_as_owner, NULL);
    wait_held();
    pthread_cleanup_pop(true);
    return unused;
}

TEST(a_cancelled_waiter_owns_its_mutex_and_takes_no_signal_with_it)
{
    FOR_A_WHILE(round)
    {
        open_monitor();
        monitor.begun = (int)(round % 3);
        const pthread_t victim = start_thread(wait_to_be_cancelled, NULL);
        lock_once_begun((int)(round % 3) + 1);
        unlock(monitor.mutex);
        start_waiters(1, wait_once);
        lock_once_begun((int)(round % 3) + 2);
        burn_ns(round % 8 * US(10));
        CHECK_EQUAL(pthread_cancel(victim), 0);
        CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
        unlock(monitor.mutex);
        join_thread(victim);
        AWAIT(PEEK(monitor.ended));
        finish_waiters(1);
    }
}

TEST(a_wait_acts_on_a_cancellation_that_came_before_it)
{
    open_monitor();
    lock(monitor.mutex);
    const pthread_t victim = start_thread(wait_to_be_cancelled, NULL);
    CHECK_EQUAL(pthread_cancel(victim), 0);
    unlock(monitor.mutex);
    CHECK(join_thread(victim) == PTHREAD_CANCELED);
    check_unused(monitor.mutex);
    CHECK_EQUAL(pthread_cond_destroy(monitor.cond), 0);
}

/* ---- Other mutexes and other processes ---- */

static void signal_a_waiter(void)
{
    const int begun = monitor.begun;

    start_waiters(1, wait_once);
    lock_once_begun(begun + 1);
    CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
    unlock(monitor.mutex);
    join_thread(threads[0]);
}

TEST(a_condition_works_with_every_kind_of_mutex)
{
    pthread_mutex_t *const mutexes[] = {
        mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE),
        mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK),
        mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_ADAPTIVE_NP),
        mutex_with(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED),
        mutex_with(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST),
        mutex_with(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT),
    };

    open_monitor();
    for (size_t i = 0; i < 4 * COUNT_OF(mutexes); i++) {
        monitor.mutex = mutexes[i / 4];
        signal_a_waiter();
        check_unused(monitor.mutex);
    }
}

static sigjmp_buf before_wait;

static void jump_out(int number)
{
    siglongjmp(before_wait, number);
}

static void *wait_until_thrown_out(void *unused)
{
    lock(monitor.mutex);
    if (!sigsetjmp(before_wait, 1))
        for (POST(monitor.is_over, own_thread_id()), monitor.begun++;;)
            (void)pthread_cond_wait(monitor.cond, monitor.mutex);
    unlock(monitor.mutex);
    pthread_exit(unused);
}

TEST(a_waiter_that_a_handler_jumps_out_of_has_its_mutex)
{
    handle_signal(SIGUSR1, jump_out);
    for (int others = 0; others <= 1; others++) {
        open_monitor();
        monitor.mutex = mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
        start_waiters(others, wait_once);
        sleep_ns(MS(10));
        const pthread_t jumper = start_thread(wait_until_thrown_out, NULL);
        lock_once_begun(others + 1);
        unlock(monitor.mutex);
        await_sleep(PEEK(monitor.is_over));
        CHECK_EQUAL(pthread_kill(jumper, SIGUSR1), 0);
        join_thread(jumper);
        CHECK_EQUAL(pthread_cond_broadcast(monitor.cond), 0);
        if (others)
            join_thread(threads[0]);
        CHECK_EQUAL(pthread_cond_destroy(monitor.cond), 0);
        CHECK_EQUAL(pthread_mutex_destroy(monitor.mutex), 0);
    }
}

static void broadcast_from_handler(int number)
{
    (void)number;
    (void)pthread_cond_broadcast(monitor.cond);
    POST(monitor.is_over, 1);
}

/* POSIX does not allow it, but programs shut down this way. The timer sweeps the wait's start. */
TEST(a_handler_can_broadcast_to_its_own_thread)
{
    timer_t timer;

    open_monitor();
    handle_signal(SIGALRM, broadcast_from_handler);
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, NULL, &timer), 0);
    for (long round = 0; round < 2000; round++) {
        const struct itimerspec soon = {
            .it_value = {0, round % 3 ? 200000 : 500 + round * 67 % 6000}};
        const struct timespec deadline = time_in(CLOCK_REALTIME, MS(20));

        POST(monitor.is_over, 0);
        CHECK_EQUAL(pthread_cond_init(monitor.cond, NULL), 0);
        lock(monitor.mutex);
        CHECK_EQUAL(timer_settime(timer, 0, &soon, NULL), 0);
        if (!PEEK(monitor.is_over))
            (void)pthread_cond_timedwait(monitor.cond, monitor.mutex, &deadline);
        unlock(monitor.mutex);
        AWAIT(PEEK(monitor.is_over));
    }
}

static void set_priority(int priority)
{
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){priority}) != 0)
        skip("SCHED_FIFO needs a privilege");
}

static sem_t has_mutex;

static void *wait_with_priority(void *priority)
{
    set_priority(*(int *)priority);
    lock(monitor.mutex);
    CHECK_EQUAL(sem_post(&has_mutex), 0);
    CHECK_EQUAL(pthread_cond_wait(monitor.cond, monitor.mutex), 0);
    if (!monitor.ended)
        POST(monitor.ended, *(int *)priority);
    unlock(monitor.mutex);
    return NULL;
}

/* On one CPU, each waiter loses it as soon as it has released the mutex. */
TEST(a_signal_goes_to_the_real_time_waiter_with_the_highest_priority)
{
    static int priorities[] = {1, 2};
    cpu_set_t one = {0};

    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK_EQUAL(sched_setaffinity(0, sizeof one, &one) + sem_init(&has_mutex, 0, 0), 0);
    set_priority(3);
    open_monitor();
    for (size_t i = 0; i < COUNT_OF(priorities); i++) {
        threads[i] = start_thread(wait_with_priority, &priorities[i]);
        CHECK_EQUAL(sem_wait(&has_mutex), 0);
        lock(monitor.mutex);
        unlock(monitor.mutex);
    }
    CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
    AWAIT(PEEK(monitor.ended));
    CHECK_EQUAL(PEEK(monitor.ended), 2);
}

static void *signal_and_die(void *unused)
{
    lock(monitor.mutex);
    CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
    return unused;
}

TEST(a_wait_brings_the_news_of_a_robust_mutex)
{
    if (is_emulated())
        skip("the emulator keeps no list of robust mutexes");
    open_monitor();
    monitor.mutex = mutex_with(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    lock(monitor.mutex);
    for (int round = 0; round < 2; round++) {
        const pthread_t signaller = start_thread(signal_and_die, NULL);
        CHECK_EQUAL(pthread_cond_wait(monitor.cond, monitor.mutex), EOWNERDEAD);
        join_thread(signaller);
        CHECK_EQUAL(monitor.mutex->__data.__nusers, 1);
        if (round == 0)
            CHECK_EQUAL(pthread_mutex_consistent(monitor.mutex), 0);
    }

    const struct timespec long_ago = {1, 0};
    CHECK_EQUAL(pthread_cond_timedwait(monitor.cond, monitor.mutex, &long_ago), ENOTRECOVERABLE);
}

static void *wait_in_other_process(void *is_waiting)
{
    lock(monitor.mutex);
    POST(*(int *)is_waiting, 1);
    wait_held();
    unlock(monitor.mutex);
    return NULL;
}

static pid_t start_waiting_process(void)
{
    int *is_waiting = shared_memory(sizeof *is_waiting);
    const pid_t child = start_process(wait_in_other_process, is_waiting);

    AWAIT(PEEK(*is_waiting));
    lock(monitor.mutex);
    unlock(monitor.mutex);
    return child;
}

/* Before 2.41, glibc's own signal may wait for ever for a waiter that died, two rounds later. */
TEST(a_shared_condition_reaches_other_processes_though_one_is_killed)
{
    pthread_condattr_t shared;

    open_monitor();
    monitor.mutex = mutex_with(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
    CHECK_EQUAL(pthread_condattr_init(&shared), 0);
    CHECK_EQUAL(pthread_condattr_setpshared(&shared, PTHREAD_PROCESS_SHARED), 0);
    CHECK_EQUAL(pthread_cond_init(monitor.cond, &shared), 0);
    pid_t child = start_waiting_process();
    CHECK_EQUAL(pthread_cond_signal(monitor.cond), 0);
    join_process(child);

    child = start_waiting_process();
    kill_process(start_waiting_process());
    CHECK_EQUAL(pthread_cond_broadcast(monitor.cond), 0);
    join_process(child);
}

static void *signal_until_over(void *unused)
{
    while (!PEEK(monitor.is_over)) {
        CHECK_EQUAL(pthread_cond_broadcast(monitor.cond), 0);
        (void)sched_yield();
    }
    return unused;
}

static void *start_afresh(void *unused)
{
    CHECK_EQUAL(pthread_mutex_init(monitor.mutex, NULL), 0);
    CHECK_EQUAL(pthread_cond_init(monitor.cond, NULL), 0);
    if (!is_emulated())
        signal_a_waiter();
    CHECK_EQUAL(pthread_cond_destroy(monitor.cond), 0);
    return unused;
}

TEST(a_child_that_was_forked_at_any_moment_can_start_afresh)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

    monitor = (struct monitor){.mutex = &mutex, .cond = &cond};
    start_waiters(2, wait_until_over);
    threads[2] = start_thread(signal_until_over, NULL);
    FOR_A_WHILE(round)
    {
        join_process(start_process(start_afresh, NULL));
    }
    finish_waiters(3);
}
