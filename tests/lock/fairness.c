/* Nobody starves, and being fair never leaves the lock unusable. */
#include "cases.h"
#include "waiter.h"

/* How often a holder that relocks at once gets in ahead of one waiter, up to `most`. */
static int count_bypasses(spinpark_t *lock, enum place place, int most)
{
    int bypasses = 0;

    take(lock);
    struct waiter *waiter = park_waiter(lock, place);
    for (; bypasses < most && !PEEK(waiter->finished); bypasses++) {
        sleep_ns(US(250));
        release(lock);
        take(lock);
    }
    release(lock);
    CHECK_EQUAL(finish_waiter(waiter), 0);
    return bypasses;
}

/* Lets a waiter run only while the holder sleeps, so that it cannot slip in by luck. */
static void deny_luck(void)
{
#ifdef __linux__
    const struct sched_param parameters = {.sched_priority = 0};
    confine_to_one_cpu();
    (void)pthread_setschedparam(pthread_self(), SCHED_BATCH, &parameters);
#endif
}

/* A waiter that the scheduler keeps off the CPU cannot be served, hence a majority of trials. */
static void check_bypasses_are_few(int sharing, enum place place)
{
    enum {
        TRIALS = 9,
        MANY = 100
    };
    spinpark_t *lock = new_lock(sharing);
    int starved = 0;

    deny_luck();
    turn_rescue_off();
    set("SPINPARK_FAIR_AFTER", "1ms");
    for (int trial = 0; trial < TRIALS; trial++)
        starved += count_bypasses(lock, place, MANY) == MANY;
    CHECK(starved <= TRIALS / 2);
}

TEST(relocking_holder_does_not_starve_a_thread)
{
    check_bypasses_are_few(0, IN_THREAD);
}

TEST(relocking_holder_does_not_starve_a_process)
{
    check_bypasses_are_few(SPINPARK_SHARED, IN_PROCESS);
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

static void check_newcomer(const char *fair_after, enum place place, bool defers)
{
    struct waiter *stalled = stall_waiter(fair_after, place);
    take(stalled->lock);
    CHECK_EQUAL(counters().contended, defers);
    resume_waiter(stalled);
}

TEST(newcomer_defers_to_an_overdue_thread_until_its_reservation_expires)
{
    check_newcomer("0", IN_THREAD, true);
}

TEST(newcomer_defers_to_an_overdue_process_until_its_reservation_expires)
{
    check_newcomer("0", IN_PROCESS, true);
}

TEST(newcomer_never_defers_with_fairness_off)
{
    check_newcomer("never", IN_PROCESS, false);
}

TEST(reservation_expires_in_park_mode_sleep)
{
    set("SPINPARK_PARK", "sleep");
    check_newcomer("0", IN_PROCESS, true);
}

TEST(reservation_expires_for_a_newcomer_that_never_parks)
{
    struct waiter *stalled = stall_waiter("0", IN_PROCESS);
    set("SPINPARK_PARK", "never");
    set("SPINPARK_FAIR_AFTER", "never");
    take(stalled->lock);
    resume_waiter(stalled);
}

TEST(reserved_lock_is_idle_to_trylock)
{
    for (enum place place = IN_THREAD; place <= IN_PROCESS; place++) {
        struct waiter *stalled = stall_waiter("0", place);
        CHECK_EQUAL(spinpark_is_locked(stalled->lock), 0);
        CHECK_EQUAL(spinpark_trylock(stalled->lock), 0);
        resume_waiter(stalled);
    }
}

TEST(reserved_lock_is_idle_to_a_timed_lock_with_no_time)
{
    struct waiter *stalled = stall_waiter("0", IN_PROCESS);
    set("SPINPARK_FAIR_AFTER", "never");
    CHECK_EQUAL(spinpark_lock_for(stalled->lock, 0), 0);
    resume_waiter(stalled);
}

/* A displaced holder that spun would win the lock back during its successor's first release. */
TEST(newcomer_to_a_kept_lock_parks_whatever_its_budget)
{
    for (enum place place = IN_THREAD; place <= IN_PROCESS; place++) {
        set("SPINPARK_SPIN_MAX", "50us");
        struct waiter *stalled = stall_waiter("0", place);
        set("SPINPARK_SPIN_MAX", "1s");
        set("SPINPARK_FAIR_AFTER", "never");
        const uint64_t parks = counters().parks;
        take(stalled->lock);
        CHECK(counters().parks > parks);
        resume_waiter(stalled);
    }
}

static struct {
    spinpark_t *lock;
    struct waiter *victim;
    int turns;
    int stop;
} hogs;

/* Each hold signals the victim, which sends it to the back of the kernel's queue. */
static void *hog(void *unused)
{
    while (!PEEK(hogs.stop)) {
        take(hogs.lock);
        POST(hogs.turns, hogs.turns + 1);
        if (hogs.victim && !PEEK(hogs.victim->finished))
            CHECK_EQUAL(pthread_kill(hogs.victim->thread, SIGUSR1), 0);
        sleep_ns(US(500));
        release(hogs.lock);
    }
    return unused;
}

static void ignore_signal(int number)
{
    (void)number;
}

TEST(signals_do_not_starve_a_waiter)
{
    enum {
        MANY = 300
    };
    pthread_t threads[8];

    if (THREAD_SANITIZED)
        skip("ThreadSanitizer holds back a signal until the wait is over");
    deny_luck();
    handle_signal(SIGUSR1, ignore_signal);
    hogs.lock = new_held_lock(0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(hog, NULL);
    AWAIT(counters().parks >= COUNT_OF(threads));
    hogs.victim = park_waiter(hogs.lock, IN_THREAD);
    release(hogs.lock);

    AWAIT(PEEK(hogs.victim->finished) || PEEK(hogs.turns) >= MANY);
    CHECK(PEEK(hogs.victim->finished));
    POST(hogs.stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(finish_waiter(hogs.victim), 0);
}
