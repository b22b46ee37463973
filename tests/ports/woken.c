/*
 * Shared locks on the simulated AIX and HP-UX, with no timeout ever expiring, so that only a post
 * can end a sleep. Built for spinpark_t and for AIX's pthread_spinlock_t.
 */
#include "cases.h"
#include "crowd.h"
#include "systems/kernel.h"

static subject_t *new_held_lock_without_timeouts(void)
{
    set("SPINPARK_FAIR_AFTER", "never"); /* a reservation relies on its timeout */
    kernel->awkward = 0;
    kernel->endless_from = 0;
    return new_held_lock(SUBJECT_SHARED);
}

static struct waiter *add_sleeper(subject_t *lock, enum place place)
{
    const int before = PEEK(kernel->sleepers);
    struct waiter *waiter = start_waiter(lock, place);
    AWAIT(PEEK(kernel->sleepers) > before);
    return waiter;
}

static void need_room_for_a_name(void)
{
    if (sizeof(subject_t) == 4)
        skip("this lock has no room to name a sleeper");
}

TEST(threads_are_posted_on_a_shared_lock)
{
    subject_t *lock = new_held_lock_without_timeouts();
    struct waiter *first = add_sleeper(lock, IN_THREAD);
    struct waiter *second = add_sleeper(lock, IN_THREAD);

    hand_over(lock, first);
    CHECK_EQUAL(finish_waiter(second), 0);
    check_idle(lock);
}

TEST(process_is_posted_by_the_id_it_has_after_fork)
{
    need_room_for_a_name();
    subject_t *lock = new_held_lock_without_timeouts();

    hand_over(lock, add_sleeper(lock, IN_THREAD));
    take(lock);
    hand_over(lock, add_sleeper(lock, IN_PROCESS));
    check_idle(lock);
}

TEST(name_of_a_dead_process_hides_no_later_sleeper)
{
    need_room_for_a_name();
    subject_t *lock = new_held_lock_without_timeouts();

    kill_process(add_sleeper(lock, IN_PROCESS)->process);
    hand_over(lock, add_sleeper(lock, IN_PROCESS));
}

TEST(sleeper_whose_name_was_displaced_still_gets_the_lock)
{
    subject_t *lock = new_held_lock(SUBJECT_SHARED);

    turn_rescue_off();
    struct waiter *survivor = park_waiter(lock, IN_PROCESS);
    kill_process(park_waiter(lock, IN_PROCESS)->process);
    hand_over(lock, survivor);
}

/* AIX refuses such posts. */
TEST(sleepers_of_other_users_get_the_lock)
{
    subject_t *lock = new_held_lock(SUBJECT_SHARED);

    turn_rescue_off();
    kernel->other_processes_are_other_users = 1;
    const struct sleepers sleepers = park_sleepers(lock, IN_PROCESS);
    release(lock);
    finish_sleepers(sleepers);
    check_idle(lock);
}

TEST(lock_works_when_the_system_refuses_to_wait)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);

    turn_rescue_off();
    kernel->refuses_waits = 1;
    hand_over(lock, park_waiter(lock, IN_THREAD));
}

TEST(named_sleepers_and_threads_exclude_each_other)
{
    turn_rescue_off();
    finish_crowd(add_members(add_members(new_crowd(SUBJECT_SHARED), IN_PROCESS, 3), IN_THREAD, 4));
}
