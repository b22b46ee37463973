/* What each call on a condition variable returns. */
#include "cases.h"
#include "turnstile.h"

#define BRIEFLY MS(15)

static void check_life_cycle(spinpark_cond_t *cond)
{
    spinpark_t lock = SPINPARK_INIT;

    take(&lock);
    errno = EDOM;
    CHECK_EQUAL(spinpark_cond_signal(cond), 0);
    CHECK_EQUAL(spinpark_cond_broadcast(cond), 0);
    CHECK_EQUAL(spinpark_cond_wait_for(cond, &lock, 0), ETIMEDOUT);
    CHECK_EQUAL(spinpark_cond_wait_until(cond, &lock, 0), ETIMEDOUT);
    CHECK_EQUAL(spinpark_is_locked(&lock), 1);
    CHECK_EQUAL(spinpark_cond_destroy(cond), 0);
    CHECK_EQUAL(errno, EDOM);
    release(&lock);
}

TEST(eight_zero_bytes_are_a_ready_condition)
{
#if defined(__hppa) || defined(__hppa__)
    skip("on PA-RISC a condition is larger and needs its initialiser");
#endif
    static spinpark_cond_t cond;
    struct turnstile *turnstile = new_turnstile(0);

    CHECK_EQUAL(sizeof cond, 8);
    turnstile->cond = &cond;
    check_sleepers_pass(turnstile, IN_THREAD);
    check_life_cycle(&cond);
}

TEST(initialiser_gives_a_ready_condition_at_any_offset)
{
    static struct {
        uint32_t before;
        spinpark_cond_t cond;
    } conds[] = {{1, SPINPARK_COND_INIT},
                 {1, SPINPARK_COND_INIT},
                 {1, SPINPARK_COND_INIT},
                 {1, SPINPARK_COND_INIT}};

    for (size_t i = 0; i < COUNT_OF(conds); i++)
        check_life_cycle(&conds[i].cond);
    for (size_t i = 0; i < COUNT_OF(conds); i++)
        CHECK_EQUAL(conds[i].before, 1);
}

TEST(init_makes_a_ready_condition_of_any_memory)
{
    spinpark_cond_t cond;
    for (int byte = 0; byte < 256; byte++) {
        memset(&cond, byte, sizeof cond);
        CHECK_EQUAL(spinpark_cond_init(&cond, byte % 3 ? 0 : SPINPARK_SHARED), 0);
        check_life_cycle(&cond);
    }
}

TEST(refused_init_or_destroy_leaves_a_condition_and_its_waiter_alone)
{
    struct turnstile *turnstile = add_passengers(new_turnstile(0), IN_THREAD, 1);

    let_sleep_deepen();
    for (unsigned flag = SPINPARK_SHARED << 1; flag; flag <<= 1)
        CHECK_EQUAL(spinpark_cond_init(turnstile->cond, flag | SPINPARK_SHARED), EINVAL);
    CHECK_EQUAL(spinpark_cond_destroy(turnstile->cond), EBUSY);
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
    CHECK_EQUAL(spinpark_cond_destroy(turnstile->cond), 0);
}

/* On the wall clock this deadline would be decades past. tests/hosts has the clock that moves. */
TEST(condition_times_out_on_the_monotonic_clock_in_any_park_mode)
{
    static const char *const modes[] = {"kernel", "sleep", "never"};

    for (unsigned i = 0; i < 2 * COUNT_OF(modes); i++) {
        struct turnstile *idle = new_turnstile(i % 2 ? SPINPARK_SHARED : 0);
        const uint64_t started = now_ns();

        set("SPINPARK_PARK", modes[i / 2]);
        take(&idle->lock);
        CHECK_EQUAL(spinpark_cond_wait_until(idle->cond, &idle->lock, started + BRIEFLY),
                    ETIMEDOUT);
        CHECK(now_ns() >= started + BRIEFLY);
        CHECK_EQUAL(spinpark_cond_wait_for(idle->cond, &idle->lock, BRIEFLY), ETIMEDOUT);
        CHECK(now_ns() >= started + 2 * BRIEFLY);
        CHECK_EQUAL(spinpark_is_locked(&idle->lock), 1);
    }
}

static int wait_for_ages(spinpark_cond_t *cond, spinpark_t *lock)
{
    CHECK_EQUAL(spinpark_cond_wait_for(cond, lock, UINT64_MAX - 1), 0);
    return 0;
}

static int wait_until_doomsday(spinpark_cond_t *cond, spinpark_t *lock)
{
    CHECK_EQUAL(spinpark_cond_wait_until(cond, lock, UINT64_MAX / 2 + 1), 0);
    return 0;
}

TEST(distant_deadlines_of_a_condition_do_not_overflow)
{
    struct turnstile *turnstile = new_turnstile(0);

    turnstile->wait = wait_for_ages;
    check_sleepers_pass(turnstile, IN_THREAD);
    turnstile->wait = wait_until_doomsday;
    check_sleepers_pass(turnstile, IN_THREAD);
}

static int wait_with_cancel_pending(spinpark_cond_t *cond, spinpark_t *lock)
{
    int state;

    CHECK_EQUAL(pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state), 0);
    CHECK_EQUAL(pthread_cancel(pthread_self()), 0);
    errno = EDOM;
    const int result = spinpark_cond_wait(cond, lock);
    CHECK_EQUAL(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state), 0);
    CHECK_EQUAL(state, PTHREAD_CANCEL_ENABLE);
    return result;
}

TEST(condition_wait_is_not_a_cancellation_point)
{
    struct turnstile *turnstile = new_turnstile(0);

    turnstile->wait = wait_with_cancel_pending;
    check_sleepers_pass(turnstile, IN_THREAD);
}
