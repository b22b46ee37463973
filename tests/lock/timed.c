/* spinpark_lock_for() and spinpark_lock_until(). */
#include "cases.h"
#include "waiter.h"

#define BRIEFLY MS(15)

static int lock_briefly(spinpark_t *lock)
{
    return spinpark_lock_for(lock, BRIEFLY);
}

static int lock_until_soon(spinpark_t *lock)
{
    return spinpark_lock_until(lock, spinpark_now() + BRIEFLY);
}

static int lock_for_ages(spinpark_t *lock)
{
    return spinpark_lock_for(lock, UINT64_MAX - 1);
}

static int lock_until_doomsday(spinpark_t *lock)
{
    return spinpark_lock_until(lock, UINT64_MAX / 2 + 1);
}

static void check_timed_out(struct waiter *waiter)
{
    CHECK_EQUAL(finish_waiter(waiter), ETIMEDOUT);
    CHECK(waiter->waited >= BRIEFLY);
    CHECK_EQUAL(spinpark_is_locked(waiter->lock), 1);
}

TEST(deadlines_are_on_the_monotonic_clock)
{
    const uint64_t before = now_ns();
    const uint64_t now = spinpark_now();
    CHECK(before <= now && now <= now_ns());
}

TEST(idle_lock_is_taken_however_short_the_time)
{
    spinpark_t *lock = new_lock(0);
    CHECK_EQUAL(spinpark_lock_for(lock, 0), 0);
    CHECK_EQUAL(spinpark_lock_until(lock, 0), ETIMEDOUT);
    release(lock);
    CHECK_EQUAL(spinpark_lock_until(lock, 0), 0);
    CHECK_EQUAL(spinpark_lock_for(lock, 0), ETIMEDOUT);
    CHECK_EQUAL(counters().parks, 0);
}

TEST(timeout_is_never_early_in_any_park_mode)
{
    static const char *const modes[] = {"kernel", "sleep", "never"};
    spinpark_t *lock = new_held_lock(0);

    turn_rescue_off();
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        set("SPINPARK_PARK", modes[i]);
        check_timed_out(start_waiter_with(lock_briefly, lock, IN_THREAD));
        check_timed_out(start_waiter_with(lock_until_soon, lock, IN_THREAD));
    }
    CHECK_EQUAL(counters().timeouts, 2 * COUNT_OF(modes));
    CHECK_EQUAL(counters().contended, 0);
}

TEST(timeout_works_across_processes)
{
    spinpark_t *lock = new_held_lock(SPINPARK_SHARED);
    check_timed_out(start_waiter_with(lock_briefly, lock, IN_PROCESS));
    release(lock);
    check_idle(lock);
}

TEST(distant_deadlines_neither_overflow_nor_poll)
{
    spinpark_t *lock = new_held_lock(0);

    turn_rescue_off();
    struct waiter *first = start_waiter_with(lock_for_ages, lock, IN_THREAD);
    struct waiter *second = start_waiter_with(lock_until_doomsday, lock, IN_THREAD);
    sleep_ns(MS(200));
    hand_over(lock, first);
    CHECK_EQUAL(finish_waiter(second), 0);
    CHECK(counters().parks < first->waited / MS(10));
}

TEST(waiter_that_gives_up_leaves_no_handoff_pending)
{
    spinpark_t *lock = new_held_lock(0);

    set("SPINPARK_FAIR_AFTER", "0");
    check_timed_out(start_waiter_with(lock_briefly, lock, IN_THREAD));
    release(lock);
    take(lock);
    CHECK_EQUAL(counters().contended, 0);
}

TEST(waiter_that_gives_up_strands_no_sleeper)
{
    turn_rescue_off();
    for (int sharing = 0; sharing <= (int)SPINPARK_SHARED; sharing++) {
        spinpark_t *lock = new_held_lock(sharing);
        struct waiter *earlier = park_waiter(lock, IN_THREAD);
        struct waiter *quitter = start_waiter_with(lock_briefly, lock, IN_THREAD);
        struct waiter *later = park_waiter(lock, IN_THREAD);

        check_timed_out(quitter);
        let_sleep_deepen();
        hand_over(lock, earlier);
        CHECK_EQUAL(finish_waiter(later), 0);
    }
}

static void ignore(int number)
{
    (void)number;
}

static void flood_with_signals(struct waiter *waiter)
{
    handle_signal(SIGUSR1, ignore);
    AWAIT(PEEK(waiter->finished) || pthread_kill(waiter->thread, SIGUSR1) != 0);
}

TEST(signals_neither_shorten_nor_restart_a_timeout)
{
    struct waiter *waiter = start_waiter_with(lock_briefly, new_held_lock(0), IN_THREAD);
    flood_with_signals(waiter);
    check_timed_out(waiter);
}
