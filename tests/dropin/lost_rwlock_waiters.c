/* Threads that vanish while they wait for spinpark's own reader-writer lock. */
#include "cases.h"
#include "visitor.h"

TEST(first_try_takes_a_rwlock_whose_waiter_ended_in_a_handler)
{
    skip_unless_threads_can_end_anywhere();
    turn_rescue_off();
    set("SPINPARK_FAIR_AFTER", "0");
    handle_signal(SIGUSR1, exit_thread);
    for (const struct conflict *each = conflicts; each->holder; each++) {
        for (size_t i = 0; i < COUNT_OF(roles); i++) {
            spinpark_rwlock_t *lock = enter_as(each->holder, new_rwlock(0));
            struct visitor *victim = park_visitor(each->waiter, lock);

            let_sleep_deepen();
            CHECK_EQUAL(pthread_kill(victim->thread, SIGUSR1), 0);
            join_thread(victim->thread);
            leave_as(each->holder, lock);
            CHECK_EQUAL(roles[i].trylock(lock), 0);
        }
    }
}

TEST(writer_that_ended_in_a_handler_keeps_no_reader_out_while_an_older_one_stays)
{
    skip_unless_threads_can_end_anywhere();
    handle_signal(SIGUSR1, exit_thread);
    for (int trial = 0; trial < 4; trial++) {
        spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(trial % 2 ? SPINPARK_SHARED : 0));
        struct visitor *victim = park_visitor(WRITER, lock);

        let_sleep_deepen();
        CHECK_EQUAL(pthread_kill(victim->thread, SIGUSR1), 0);
        join_thread(victim->thread);
        if (trial >= 2)
            AWAIT(spinpark_rwlock_tryrdlock(lock) == 0);
        CHECK_EQUAL(finish_visitor(start_visitor(READER, lock, UNTIMED, IN_THREAD)), 0);
        CHECK_EQUAL(spinpark_rwlock_tryrdlock(lock), 0);
    }
}
