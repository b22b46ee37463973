/* Waiters sleep, and it is the unlock that wakes them: the rescue is off throughout. */
#include "cases.h"
#include "crowd.h"

static void check_woken(spinpark_t *held, spinpark_t *awaited, enum place place)
{
    turn_rescue_off();
    struct waiter *waiter = park_waiter(awaited, place);
    let_sleep_deepen();
    hand_over(held, waiter);
    check_idle(held);
}

TEST(unlock_wakes_a_parked_thread)
{
    spinpark_t *lock = new_held_lock(0);
    check_woken(lock, lock, IN_THREAD);
    CHECK(counters().wakes > 0);
}

TEST(unlock_wakes_a_thread_parked_on_a_shared_lock)
{
    spinpark_t *lock = new_held_lock(SPINPARK_SHARED);
    check_woken(lock, lock, IN_THREAD);
    CHECK(counters().wakes > 0);
}

TEST(unlock_wakes_a_parked_process)
{
    spinpark_t *lock = new_held_lock(SPINPARK_SHARED);
    check_woken(lock, lock, IN_PROCESS);
}

TEST(unlock_wakes_a_waiter_parked_on_another_mapping)
{
    const int file = shared_file(sizeof(spinpark_t));
    spinpark_t *lock = map_shared(sizeof *lock, file);

    CHECK_EQUAL(spinpark_init(lock, SPINPARK_SHARED), 0);
    take(lock);
    check_woken(lock, map_shared(sizeof *lock, file), IN_THREAD);
}

static void check_all_served(int sharing, enum place place)
{
    spinpark_t *lock = new_held_lock(sharing);
    turn_rescue_off();
    const struct sleepers sleepers = park_sleepers(lock, place);
    release(lock);
    finish_sleepers(sleepers);
    check_idle(lock);
}

TEST(one_unlock_leads_to_every_parked_thread)
{
    check_all_served(0, IN_THREAD);
}

TEST(one_unlock_leads_to_every_parked_process)
{
    check_all_served(SPINPARK_SHARED, IN_PROCESS);
}

TEST(sleepers_on_many_locks_are_each_woken_by_their_own)
{
    struct waiter *waiters[ENOUGH_TO_COLLIDE];

    turn_rescue_off();
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        waiters[i] = start_waiter(new_held_lock_among_many(i), IN_THREAD);
    let_sleep_deepen();
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        struct waiter *waiter = waiters[i * 7 % COUNT_OF(waiters)];
        hand_over(waiter->lock, waiter);
    }
}

TEST(parked_waiter_does_not_poll)
{
    spinpark_t *lock = new_held_lock(0);

    turn_rescue_off();
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    sleep_ns(MS(200));
    hand_over(lock, waiter);
    CHECK(counters().parks < waiter->waited / MS(20));
    CHECK(waiter->cpu_time < waiter->waited / 10);
}

TEST(park_mode_sleep_polls_and_needs_no_wake)
{
    spinpark_t *lock = new_held_lock(0);

    set("SPINPARK_PARK", "sleep");
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    AWAIT(parks_of(waiter) > 8);
    hand_over(lock, waiter);
    finish_crowd(add_members(new_crowd(0), IN_THREAD, 3));
    CHECK_EQUAL(counters().wakes, 0);
}

TEST(park_mode_never_only_spins)
{
    spinpark_t *lock = new_held_lock(0);

    set("SPINPARK_PARK", "never");
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    sleep_ns(MS(5));
    hand_over(lock, waiter);
    finish_crowd(add_members(new_crowd(0), IN_THREAD, 2));
    CHECK_EQUAL(counters().parks, 0);
    CHECK_EQUAL(counters().wakes, 0);
}

TEST(sleepers_are_still_woken_after_parking_is_turned_off)
{
    spinpark_t *lock = new_held_lock(0);

    turn_rescue_off();
    const struct sleepers sleepers = park_sleepers(lock, IN_THREAD);
    set("SPINPARK_PARK", "never");
    set("SPINPARK_MEMBARRIER", "off");
    release(lock);
    finish_sleepers(sleepers);
}

static int signals_handled;

static void count_signal(int number)
{
    (void)number;
    POST(signals_handled, PEEK(signals_handled) + 1);
}

TEST(signals_do_not_end_a_wait)
{
    spinpark_t *lock = new_held_lock(0);

    turn_rescue_off();
    handle_signal(SIGUSR1, count_signal);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    for (int i = 0; i < 100; i++) {
        CHECK_EQUAL(pthread_kill(waiter->thread, SIGUSR1), 0);
        sleep_ns(US(50));
    }
    hand_over(lock, waiter);
    CHECK(PEEK(signals_handled) > 0);
}
