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

static spinpark_t *new_hopeless_lock(void)
{
    spinpark_t *lock = new_lock(0);
    set("SPINPARK_SPIN_MAX", BUDGET_TEXT);
    set("SPINPARK_FAIR_AFTER", "never");
    for (int i = 0; i < 12; i++)
        outlast_spinning(lock);
    return lock;
}

/* Now and then a spin gets the whole budget. The suite `policy` has the rest of the learning. */
TEST(budget_shrinks_when_spinning_fails)
{
    spinpark_t *lock = new_hopeless_lock();
    int little = 0;

    for (int i = 0; i < 16; i++)
        little += spins_little(lock);
    CHECK(little >= 14);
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

/* Under load a stale count lets a few more spin. But without a limit, none would park so soon. */
static void check_spinners_are_bounded(int sharing, enum place place)
{
    spinpark_t *lock = new_held_lock(sharing);
    struct waiter *waiters[WAITERS];

    fix_budget("1s");
    set("SPINPARK_SPINNERS", "2");
    for (int i = 0; i < WAITERS; i++) {
        if (i == 2)
            sleep_ns(MS(50)); /* longer than a count lasts unless they join again */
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
