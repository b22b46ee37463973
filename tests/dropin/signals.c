/* Signals and pending cancels that arrive in the middle of a wait. */
#include "cases.h"
#include "crowd.h"
#include "program.h"

static void ignore(int number)
{
    (void)number;
}

TEST(signal_flood_never_lets_a_waiter_through_unowned)
{
    static const char *const modes[] = {"kernel", "sleep"};

    turn_rescue_off();
    handle_signal(SIGUSR1, ignore);
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
        set("SPINPARK_PARK", modes[mode]);
        struct crowd *crowd = add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 4);
        for (int i = 0; i < 2000; i++) {
            /* For the first half, every one of them is kept waiting. */
            if (i == 0)
                take(&crowd->tally.lock);
            if (i == 1000)
                release(&crowd->tally.lock);
            CHECK_EQUAL(pthread_kill(crowd->members[i % 4].thread, SIGUSR1), 0);
            if (i % 20 == 0)
                sleep_ns(US(20));
        }
        finish_crowd(crowd);
    }
}

/* A timer that beats every timeout must not keep a waiter from noticing a silent release. */
TEST(signal_flood_does_not_put_off_the_rescue)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    subject_t idle;

    if (THREAD_SANITIZED)
        skip("ThreadSanitizer cannot see a release by hand");
    CHECK_EQUAL(SUBJECT(init)(&idle, SUBJECT_PRIVATE), 0);
    handle_signal(SIGUSR1, ignore);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    memcpy((void *)lock, (void *)&idle, sizeof idle);
    AWAIT(PEEK(waiter->finished) || pthread_kill(waiter->thread, SIGUSR1) != 0);
    CHECK_EQUAL(finish_waiter(waiter), 0);
}

static subject_t *inner_lock;
static int handler_stage;

static void take_inner_lock(int number)
{
    (void)number;
    POST(handler_stage, 1);
    take(inner_lock);
    release(inner_lock);
    POST(handler_stage, 2);
}

TEST(handler_waits_for_one_lock_while_its_thread_waits_for_another)
{
    if (THREAD_SANITIZED)
        skip("ThreadSanitizer holds back a signal until the wait is over");
    subject_t *outer_lock = new_held_lock(SUBJECT_PRIVATE);
    inner_lock = new_held_lock(SUBJECT_PRIVATE);

    turn_rescue_off();
    handle_signal(SIGUSR1, take_inner_lock);
    struct waiter *waiter = park_waiter(outer_lock, IN_THREAD);
    CHECK_EQUAL(pthread_kill(waiter->thread, SIGUSR1), 0);
    AWAIT(PEEK(handler_stage) == 1);
    let_sleep_deepen();

    /* The outer lock's only wake-up comes while its waiter is asleep on the inner one. */
    release(outer_lock);
    CHECK_EQUAL(PEEK(handler_stage), 1);
    release(inner_lock);
    CHECK_EQUAL(finish_waiter(waiter), 0);
    CHECK_EQUAL(handler_stage, 2);
}

static int survived_to_the_end;

static void *lock_with_a_cancel_pending(void *lock)
{
    CHECK_EQUAL(pthread_cancel(pthread_self()), 0);
    take(lock);
    release(lock);
    CHECK_EQUAL(SUBJECT(trylock)(lock), 0);
    release(lock);
    POST(survived_to_the_end, 1);
    pthread_testcancel();
    return NULL;
}

TEST(pending_cancel_is_not_acted_on_even_while_printing)
{
    static const char *const modes[] = {"kernel", "sleep", "never"};

    set("SPINPARK_STUCK_AFTER", "2ms");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
        set("SPINPARK_PARK", modes[i]);
        survived_to_the_end = 0;

        capture_stderr();
        const pthread_t thread = start_thread(lock_with_a_cancel_pending, (void *)lock);
        AWAIT(stderr_contains("stuck"));
        release(lock);
        const void *result = join_thread(thread);
        end_capture();
        CHECK(result == PTHREAD_CANCELED);
        CHECK(survived_to_the_end);
    }
}
