/* Who spins and for how long. Budgets here are milliseconds, so that a test can see them. */
#include "cases.h"
#include "waiter.h"

#define BUDGET      MS(16)
#define BUDGET_TEXT "16ms"
#define SHORT_HOLD  (BUDGET / 8)

static void fix_budget(const char *budget)
{
    set("SPINPARK_ADAPT", "off");
    set("SPINPARK_SPIN_MAX", budget);
    set("SPINPARK_FAIR_AFTER", "never");
}

/* One hold that outlasts any spin. Load can only lengthen the wait, and shorten its CPU time. */
static struct waiter *outlast_spinning(spinpark_t *lock)
{
    take(lock);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    hand_over(lock, waiter);
    return waiter;
}

static bool spins_little(spinpark_t *lock)
{
    return outlast_spinning(lock)->cpu_time < SHORT_HOLD / 2;
}

/* One hold that a full budget outlasts and a shrunken one does not. */
static bool spinning_wins(spinpark_t *lock)
{
    const uint64_t before = counters().spin_wins;
    take(lock);
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    sleep_ns(SHORT_HOLD);
    hand_over(lock, waiter);
    return counters().spin_wins > before;
}

static spinpark_t *new_hopeless_lock(void)
{
    spinpark_t *lock = new_lock(0);
    set("SPINPARK_SPIN_MAX", BUDGET_TEXT);
    set("SPINPARK_FAIR_AFTER", "never");
    for (int i = 0; i < 12; i++)
        outlast_spinning(lock);
    return lock;
}

/* Now and then a spin gets the whole budget, to see whether that would win again. */
static void check_most_spin_little(spinpark_t *lock)
{
    int little = 0;
    for (int i = 0; i < 8; i++)
        little += spins_little(lock ? lock : new_lock(0));
    CHECK(little >= 7);
}

TEST(budget_shrinks_when_spinning_fails)
{
    check_most_spin_little(new_hopeless_lock());
}

TEST(budget_recovers_when_spinning_would_succeed_again)
{
    spinpark_t *lock = new_hopeless_lock();
    AWAIT(spinning_wins(lock));
    CHECK(outlast_spinning(lock)->waited >= BUDGET);
}

TEST(hopeless_lock_does_not_spoil_a_new_one)
{
    spinpark_t *hopeless = new_hopeless_lock();
    CHECK(outlast_spinning(new_lock(0))->waited >= BUDGET);
    check_most_spin_little(hopeless);
}

TEST(new_locks_learn_from_each_other_that_spinning_fails)
{
    set("SPINPARK_SPIN_MAX", BUDGET_TEXT);
    for (int i = 0; i < 12; i++)
        outlast_spinning(new_lock(0));
    check_most_spin_little(NULL);
}

TEST(budget_stays_at_the_maximum_with_adaptation_off)
{
    fix_budget(BUDGET_TEXT);
    spinpark_t *lock = new_hopeless_lock();
    for (int i = 0; i < 3; i++)
        CHECK(outlast_spinning(lock)->waited >= BUDGET);
}

TEST(budget_never_falls_below_the_minimum)
{
    set("SPINPARK_SPIN_MAX", BUDGET_TEXT);
    set("SPINPARK_SPIN_MIN", "2ms");
    spinpark_t *lock = new_hopeless_lock();
    for (int i = 0; i < 3; i++)
        CHECK(outlast_spinning(lock)->waited >= MS(2));
}

#define WAITERS 8

static int count_parked(struct waiter *const waiters[WAITERS])
{
    int parked = 0;
    if (!waiters[0]->process)
        return parks_of(waiters[0]); /* threads share their counters */
    for (int i = 0; i < WAITERS; i++)
        parked += parks_of(waiters[i]) > 0;
    return parked;
}

/* Load can let a few more spin, as slots expire. But without a limit, none would park so soon. */
static void check_spinners_are_bounded(int sharing, enum place place)
{
    spinpark_t *lock = new_held_lock(sharing);
    struct waiter *waiters[WAITERS];

    fix_budget("1s");
    set("SPINPARK_SPINNERS", "2");
    for (int i = 0; i < WAITERS; i++) {
        if (i == 2)
            sleep_ns(MS(50)); /* longer than a slot lasts unless it is renewed */
        waiters[i] = start_waiter(lock, place);
    }
    AWAIT(count_parked(waiters) >= WAITERS / 2);
    release(lock);

    int frugal = 0;
    for (int i = 0; i < WAITERS; i++) {
        CHECK_EQUAL(finish_waiter(waiters[i]), 0);
        frugal += waiters[i]->cpu_time < MS(500);
    }
    CHECK(frugal >= WAITERS / 2);
}

TEST(spinners_are_bounded_between_threads)
{
    check_spinners_are_bounded(0, IN_THREAD);
}

TEST(spinners_are_bounded_between_processes)
{
    check_spinners_are_bounded(SPINPARK_SHARED, IN_PROCESS);
}
