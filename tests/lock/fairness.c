/* Nobody starves, and being fair never leaves the lock unusable. */
#include "cases.h"
#include "sandbox.h"
#include "waiter.h"

#include <sys/syscall.h>

static void try_first(spinpark_t *lock)
{
    if (spinpark_trylock(lock) != 0)
        take(lock);
}

static void only_try(spinpark_t *lock)
{
    while (spinpark_trylock(lock) != 0)
        sleep_ns(US(20));
}

static void wait_no_time_first(spinpark_t *lock)
{
    if (spinpark_lock_for(lock, 0) != 0)
        take(lock);
}

/* A handful of turns would do. The rest are for a scheduler that keeps the waiter off the CPU. */
static void check_waiter_is_served(void (*retake)(spinpark_t *lock))
{
    deny_luck();
    turn_rescue_off();
    for (int trial = 0; trial < 6; trial++) {
        const enum place place = trial % 2 ? IN_THREAD : IN_PROCESS;
        spinpark_t *lock = new_held_lock(place == IN_THREAD ? 0 : SPINPARK_SHARED);
        struct waiter *waiter = park_waiter(lock, place);

        for (int turns = 0; !PEEK(waiter->finished); turns++) {
            CHECK(turns < 500);
            sleep_ns(US(250));
            release(lock);
            retake(lock);
        }
        release(lock);
        CHECK_EQUAL(finish_waiter(waiter), 0);
    }
}

TEST(holder_that_relocks_at_once_starves_nobody)
{
    check_waiter_is_served(take);
}

TEST(holder_that_retakes_the_lock_by_trying_starves_nobody)
{
    check_waiter_is_served(try_first);
    check_waiter_is_served(only_try);
    check_waiter_is_served(wait_no_time_first);
}

static int frozen;

static void freeze(int number)
{
    (void)number;
    POST(frozen, 1);
    while (PEEK(frozen))
        sleep_ns(US(200));
}

/* Leaves the lock idle, with a waiter that cannot run. */
static struct waiter *stall_waiter(const char *fair_after, enum place place)
{
    if (THREAD_SANITIZED && place == IN_THREAD)
        skip("ThreadSanitizer holds back a signal until the wait is over");
    spinpark_t *lock = new_held_lock(place == IN_THREAD ? 0 : SPINPARK_SHARED);

    turn_rescue_off();
    set("SPINPARK_FAIR_AFTER", fair_after);
    struct waiter *waiter = park_waiter(lock, place);
    let_sleep_deepen();
    if (place == IN_THREAD) {
        handle_signal(SIGUSR1, freeze);
        CHECK_EQUAL(pthread_kill(waiter->thread, SIGUSR1), 0);
        AWAIT(PEEK(frozen));
    } else {
        stop_process(waiter->process);
    }
    release(lock);
    return waiter;
}

/* The caller holds the lock. */
static void resume_waiter(struct waiter *waiter)
{
    POST(frozen, 0);
    if (waiter->process)
        CHECK_EQUAL(kill(waiter->process, SIGCONT), 0);
    hand_over(waiter->lock, waiter);
    check_idle(waiter->lock);
}

/* Whatever way it asks, a newcomer gets a lock that was kept for a waiter that does not come. */
static void check_newcomer_gets_in(int (*acquire)(spinpark_t *lock))
{
    for (enum place place = IN_THREAD; place <= IN_PROCESS; place++) {
        struct waiter *stalled = stall_waiter("0", place);
        set("SPINPARK_FAIR_AFTER", "never");
        CHECK_EQUAL(spinpark_is_locked(stalled->lock), 0);
        CHECK_EQUAL(acquire(stalled->lock), 0);
        resume_waiter(stalled);
    }
}

static int lock_in_no_time(spinpark_t *lock)
{
    return spinpark_lock_for(lock, 0);
}

static int lock_without_parking(spinpark_t *lock)
{
    set("SPINPARK_PARK", "never");
    const int result = spinpark_lock(lock);
    set("SPINPARK_PARK", NULL);
    return result;
}

TEST(handoff_to_a_stalled_waiter_expires)
{
    check_newcomer_gets_in(spinpark_lock);
    check_newcomer_gets_in(lock_without_parking);
    set("SPINPARK_PARK", "sleep");
    check_newcomer_gets_in(spinpark_lock);
}

/* Any way to sleep or yield would be fatal. */
static void *try_until_taken(void *lock)
{
    static const long waits[] = {
        SYS_futex,
        SYS_sched_yield,
#ifdef SYS_clock_nanosleep
        SYS_clock_nanosleep,
#endif
#ifdef SYS_clock_nanosleep_time32 /* 32-bit musl's name for it */
        SYS_clock_nanosleep_time32,
#endif
#ifdef SYS_clock_nanosleep_time64
        SYS_clock_nanosleep_time64,
#endif
    };

    if (!is_emulated() && !SANITIZED)
        sandbox_calls(waits, COUNT_OF(waits), SANDBOX_KILL, SANDBOX_ALLOW);
    while (spinpark_trylock(lock) != 0)
        continue;
    _Exit(0);
}

TEST(tries_outlast_a_stalled_waiter_without_waiting)
{
    for (enum place place = IN_THREAD; place <= IN_PROCESS; place++) {
        struct waiter *stalled = stall_waiter("0", place);
        join_process(start_process(try_until_taken, stalled->lock));
        resume_waiter(stalled);

        stalled = stall_waiter("0", place);
        AWAIT(lock_in_no_time(stalled->lock) == 0);
        resume_waiter(stalled);
    }
}

static void *unlock_and_try(void *lock)
{
    release(lock);
    CHECK_EQUAL(spinpark_trylock(lock), 0);
    return NULL;
}

TEST(first_try_takes_a_lock_whose_starving_waiter_is_gone)
{
    static spinpark_t inherited = SPINPARK_INIT;

    turn_rescue_off();
    set("SPINPARK_FAIR_AFTER", "0");
    take(&inherited);
    struct waiter *waiter = park_waiter(&inherited, IN_THREAD);
    let_sleep_deepen();
    join_process(start_process(unlock_and_try, &inherited));
    hand_over(&inherited, waiter);

    waiter = park_waiter(new_held_lock(SPINPARK_SHARED), IN_PROCESS);
    await_sleep(waiter->process);
    kill_process(waiter->process);
    if (getenv(
            "SIMULATE_AWKWARDLY")) { /* a fallback cannot tell that sleeper from one that polls */
        release(waiter->lock);
        AWAIT(spinpark_trylock(waiter->lock) == 0);
    } else {
        unlock_and_try(waiter->lock);
    }
}

static void *release_lock(void *lock)
{
    release(lock);
    return NULL;
}

/* Each copy stands for the lock's file being opened at another time. */
TEST(stored_lock_that_was_kept_for_a_dead_waiter_is_free_whenever_it_is_opened)
{
    static spinpark_t copies[400];

    set("SPINPARK_FAIR_AFTER", "0");
    struct waiter *waiter = park_waiter(new_held_lock(SPINPARK_SHARED), IN_PROCESS);
    await_sleep(waiter->process);
    kill_process(waiter->process);
    join_process(start_process(release_lock, waiter->lock));
    for (size_t i = 0; i < COUNT_OF(copies); i++, sleep_ns(US(200))) {
        copies[i] = *waiter->lock;
        CHECK_EQUAL(spinpark_trylock(&copies[i]), 0);
    }
}

/* A rival that never leaves the CPU gives the waiter none until the scheduler's next tick. */
static void try_without_pause(spinpark_t *lock)
{
    while (spinpark_trylock(lock) != 0)
        continue;
}

TEST(rival_that_only_tries_starves_nobody_on_one_cpu)
{
    confine_to_one_cpu();
    check_waiter_is_served(try_without_pause);
}

TEST(newcomer_defers_to_a_starving_waiter_only_with_fairness_on)
{
    struct waiter *stalled = stall_waiter("never", IN_PROCESS);
    take(stalled->lock);
    CHECK_EQUAL(counters().contended, 0);
    resume_waiter(stalled);

    stalled = stall_waiter("0", IN_PROCESS);
    take(stalled->lock);
    CHECK_EQUAL(counters().contended, 1);
    resume_waiter(stalled);
}

static struct {
    spinpark_t *lock;
    struct waiter *victim;
    int signal; /* that each hold sends to the victim, or 0 */
    int turns;
    int stop;
} hogs;

static void *hog(void *unused)
{
    while (!PEEK(hogs.stop)) {
        take(hogs.lock);
        POST(hogs.turns, hogs.turns + 1);
        if (hogs.signal && !PEEK(hogs.victim->finished))
            CHECK_EQUAL(pthread_kill(hogs.victim->thread, hogs.signal), 0);
        sleep_ns(US(500));
        release(hogs.lock);
    }
    return unused;
}

/* With no safety timeout to help it, the last in the queue is served only if the queue moves. */
static void check_last_in_queue_is_served(int sharing, int signal)
{
    enum {
        MANY = 150 /* six times what it takes */
    };
    pthread_t threads[8];
    const uint64_t parks = counters().parks;

    deny_luck();
    turn_rescue_off();
    hogs.lock = new_held_lock(sharing);
    hogs.signal = signal;
    hogs.turns = hogs.stop = 0;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(hog, NULL);
    AWAIT(counters().parks >= parks + COUNT_OF(threads));
    hogs.victim = park_waiter(hogs.lock, IN_THREAD);
    release(hogs.lock);

    AWAIT(PEEK(hogs.victim->finished) || PEEK(hogs.turns) >= MANY);
    CHECK(PEEK(hogs.victim->finished));
    POST(hogs.stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(finish_waiter(hogs.victim), 0);
}

TEST(holders_that_take_turns_starve_nobody_behind_them)
{
    check_last_in_queue_is_served(0, 0);
    check_last_in_queue_is_served(SPINPARK_SHARED, 0);
}

/* A signal sends a sleeper to the back of the kernel's queue. */
TEST(signals_do_not_starve_a_waiter)
{
    if (THREAD_SANITIZED)
        skip("ThreadSanitizer holds back a signal until the wait is over");
    handle_signal(SIGUSR1, ignore_signal);
    check_last_in_queue_is_served(0, SIGUSR1);
    check_last_in_queue_is_served(SPINPARK_SHARED, SIGUSR1);
}
