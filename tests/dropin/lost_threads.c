/* Waiters and holders that vanish. */
#include "cases.h"
#include "crowd.h"
#include "full_speed.h"
#include "program.h"

#include <setjmp.h>

static __thread sigjmp_buf escape;

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

static int lock_until_lost(subject_t *lock)
{
    if (sigsetjmp(escape, 1))
        pthread_exit(NULL);
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): the habit */
    CHECK_EQUAL(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL), 0);
    return SUBJECT(lock)(lock);
}

enum loss {
    CANCELLED,
    EXITS_IN_HANDLER,
    JUMPS_OUT_OF_HANDLER,
    KILLED
};

static struct waiter *start_victim(subject_t *lock, enum loss loss)
{
    if (loss == KILLED)
        return start_waiter(lock, IN_PROCESS);
    skip_unless_threads_can_end_anywhere();
    return start_waiter_with(lock_until_lost, lock, IN_THREAD);
}

static void lose(struct waiter *victim, enum loss loss)
{
    if (loss == KILLED) {
        kill_process(victim->process);
        return;
    }
    handle_signal(SIGUSR1, loss == EXITS_IN_HANDLER ? exit_thread : jump_out);
    CHECK_EQUAL(loss == CANCELLED ? pthread_cancel(victim->thread)
                                  : pthread_kill(victim->thread, SIGUSR1),
                0);
    join_thread(victim->thread);
}

/* With a budget this long, only a waiter that finds no slot parks. */
static bool waiter_may_spin(subject_t *lock)
{
    const uint64_t before = counters().spin_wins;
    take(lock);
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    sleep_ns(MS(1));
    hand_over(lock, waiter);
    return counters().spin_wins > before;
}

static void check_others_go_on(enum loss loss)
{
    static const char *const fair_after[] = {"1ms", "0"};
    const int sharing = loss == KILLED ? SUBJECT_SHARED : SUBJECT_PRIVATE;
    struct crowd *crowd = new_crowd(sharing);
    subject_t *lock = &crowd->tally.lock;

    /* Lost asleep at the head of the queue, and then with a handoff requested too. */
    for (size_t i = 0; i < COUNT_OF(fair_after); i++) {
        set("SPINPARK_FAIR_AFTER", fair_after[i]);
        take(lock);
        struct waiter *victim = start_victim(lock, loss);
        AWAIT(parks_of(victim) > 0);
        struct waiter *survivor = park_waiter(lock, IN_THREAD);
        lose(victim, loss);
        hand_over(lock, survivor);
        check_full_speed(lock);
    }

    /* Lost while spinning in the only slot. */
    set("SPINPARK_FAIR_AFTER", "never");
    set("SPINPARK_ADAPT", "off");
    set("SPINPARK_SPINNERS", "1");
    set("SPINPARK_SPIN_MAX", "20ms");
    take(lock);
    struct waiter *victim = start_victim(lock, loss);
    sleep_ns(MS(1));
    lose(victim, loss);
    release(lock);
    AWAIT(waiter_may_spin(lock));
    check_full_speed(lock);

    set("SPINPARK_SPIN_MAX", NULL);
    set("SPINPARK_FAIR_AFTER", NULL);
    finish_crowd(add_members(crowd, IN_THREAD, 3));
}

TEST(waiter_lost_to_an_asynchronous_cancel_leaves_no_trace)
{
    check_others_go_on(CANCELLED);
}

TEST(waiter_lost_to_pthread_exit_in_a_handler_leaves_no_trace)
{
    check_others_go_on(EXITS_IN_HANDLER);
}

TEST(waiter_lost_to_a_jump_out_of_a_handler_leaves_no_trace)
{
    check_others_go_on(JUMPS_OUT_OF_HANDLER);
}

TEST(waiter_lost_to_sigkill_leaves_no_trace)
{
    check_others_go_on(KILLED);
}

/* Each has asked for a handoff, and the try comes well within the time that one lasts. */
TEST(first_try_takes_a_lock_whose_starving_waiter_was_lost_asleep)
{
    turn_rescue_off();
    set("SPINPARK_FAIR_AFTER", "0");
    for (int loss = KILLED; loss >= CANCELLED; loss--) {
        subject_t *lock = new_held_lock(loss == KILLED ? SUBJECT_SHARED : SUBJECT_PRIVATE);
        struct waiter *victim = start_victim(lock, loss);

        AWAIT(parks_of(victim) > 0);
        lose(victim, loss);
        release(lock);
        check_idle(lock);
    }
}

TEST(waiters_lost_on_many_locks_slow_none_of_them)
{
    struct waiter *victims[ENOUGH_TO_COLLIDE];

    for (size_t i = 0; i < COUNT_OF(victims); i++)
        victims[i] = start_victim(new_held_lock_among_many(i), EXITS_IN_HANDLER);
    let_sleep_deepen();
    for (size_t i = 0; i < COUNT_OF(victims); i++) {
        lose(victims[i], EXITS_IN_HANDLER);
        release(victims[i]->lock);
    }
    for (size_t i = 0; i < COUNT_OF(victims); i++)
        check_idle(victims[i]->lock);
    for (size_t i = 0; i < COUNT_OF(victims); i++)
        check_full_speed(victims[i]->lock);
}

static int lock_and_stay(subject_t *lock)
{
    take(lock);
    sleep_ns(PATIENCE);
    return 0;
}

static bool is_held(subject_t *lock)
{
    if (SUBJECT(trylock)(lock) == EBUSY)
        return true;
    release(lock);
    return false;
}

TEST(lock_of_a_killed_holder_is_reported_stuck_and_never_stolen)
{
    subject_t *lock = new_lock(SUBJECT_SHARED);
    struct waiter *holder = start_waiter_with(lock_and_stay, lock, IN_PROCESS);

    AWAIT(is_held(lock));
    kill_process(holder->process);
    set("SPINPARK_RESCUE_AFTER", "1ms");
    set("SPINPARK_STUCK_AFTER", "20ms");
    capture_stderr();
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    AWAIT(stderr_contains("stuck"));
    end_capture();

    const int parks = parks_of(waiter);
    AWAIT(parks_of(waiter) > parks + 2);
    CHECK(is_held(lock));
    hand_over(lock, waiter);
}
