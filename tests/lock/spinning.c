/* Who spins and for how long. Budgets here are milliseconds, so that a test can see them. */
#include "cases.h"
#include "waiter.h"

#define BUDGET      MS(4)
#define BUDGET_TEXT "4ms"

static void fix_budget(const char *budget)
{
    set("SPINPARK_ADAPT", "off");
    set("SPINPARK_SPIN_MAX", budget);
    set("SPINPARK_FAIR_AFTER", "never");
}

/* One hold that outlasts any spin. Returns a time no shorter than the waiter spun. */
static uint64_t time_to_park(spinpark_t *lock)
{
    take(lock);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    const uint64_t spun = now_ns() - waiter->started_at;
    hand_over(lock, waiter);
    return spun;
}

/* One hold that a full budget outlasts and a shrunken one does not. */
static bool spinning_wins(spinpark_t *lock)
{
    const uint64_t before = counters().spin_wins;
    take(lock);
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    sleep_ns(BUDGET / 8);
    hand_over(lock, waiter);
    return counters().spin_wins > before;
}

static spinpark_t *new_hopeless_lock(void)
{
    spinpark_t *lock = new_lock(0);
    set("SPINPARK_SPIN_MAX", BUDGET_TEXT);
    set("SPINPARK_FAIR_AFTER", "never");
    for (int i = 0; i < 12; i++)
        time_to_park(lock);
    return lock;
}

TEST(budget_shrinks_when_spinning_fails)
{
    spinpark_t *lock = new_hopeless_lock();
    AWAIT(time_to_park(lock) < BUDGET / 8);
}

TEST(budget_recovers_when_spinning_would_succeed_again)
{
    spinpark_t *lock = new_hopeless_lock();
    AWAIT(spinning_wins(lock) && spinning_wins(lock) && spinning_wins(lock));
}

TEST(hopeless_lock_does_not_spoil_a_good_one)
{
    spinpark_t *hopeless = new_hopeless_lock();
    spinpark_t *good = new_lock(0);
    int rounds_in_a_row = 0;

    /* No one budget could be both below and above an eighth of the maximum, time after time. */
    AWAIT((rounds_in_a_row = time_to_park(hopeless) < BUDGET / 8 && spinning_wins(good)
                                 ? rounds_in_a_row + 1
                                 : 0) == 3);
}

TEST(budget_stays_at_the_maximum_with_adaptation_off)
{
    fix_budget(BUDGET_TEXT);
    spinpark_t *lock = new_hopeless_lock();
    for (int i = 0; i < 3; i++)
        CHECK(time_to_park(lock) >= BUDGET);
}

TEST(budget_never_falls_below_the_minimum)
{
    set("SPINPARK_SPIN_MAX", BUDGET_TEXT);
    set("SPINPARK_SPIN_MIN", "2ms");
    spinpark_t *lock = new_hopeless_lock();
    for (int i = 0; i < 3; i++)
        CHECK(time_to_park(lock) >= MS(2));
}

#define WAITERS 5

static int count_parked(struct waiter *const waiters[WAITERS])
{
    int parked = 0;
    if (!waiters[0]->process)
        return parks_of(waiters[0]); /* threads share their counters */
    for (int i = 0; i < WAITERS; i++)
        parked += parks_of(waiters[i]) > 0;
    return parked;
}

/* With a budget of a second, three waiters must park well before that, and two must not park. */
static bool only_two_spin(int sharing, enum place place)
{
    spinpark_t *lock = new_held_lock(sharing);
    struct waiter *waiters[WAITERS];
    const uint64_t started = now_ns();

    for (int i = 0; i < WAITERS; i++)
        waiters[i] = start_waiter(lock, place);
    AWAIT(count_parked(waiters) >= WAITERS - 2);
    sleep_ns(MS(2));
    const int parked = count_parked(waiters);
    const bool within_budget = now_ns() - started < MS(1000);

    const uint64_t spin_wins = counters().spin_wins;
    release(lock);
    for (int i = 0; i < WAITERS; i++)
        CHECK_EQUAL(finish_waiter(waiters[i]), 0);
    const uint64_t spinners =
        place == IN_PROCESS ? (uint64_t)(WAITERS - parked) : counters().spin_wins - spin_wins;
    return within_budget && spinners == 2;
}

static void check_spinners_are_bounded(int sharing, enum place place)
{
    fix_budget("1s");
    set("SPINPARK_SPINNERS", "2");
    AWAIT(only_two_spin(sharing, place));
}

TEST(spinners_are_bounded_between_threads)
{
    check_spinners_are_bounded(0, IN_THREAD);
}

TEST(spinners_are_bounded_between_processes)
{
    check_spinners_are_bounded(SPINPARK_SHARED, IN_PROCESS);
}
