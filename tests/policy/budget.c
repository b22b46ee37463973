/* Drives the spin budget with made-up outcomes. */
#include "wait/budget.h"
#include "cases.h"

#define LEAST 100
#define MOST  (50 * MICROSECOND)

static uint64_t spin_length(spin_history history)
{
    return history_probes(history) ? MOST : history_budget(history, LEAST, MOST);
}

/* Waits for holds of one length: a spin wins if it lasts that long. Returns the time spun in vain.
 */
static uint64_t meet_holds(spin_history *history, uint64_t hold, unsigned waits)
{
    uint64_t wasted = 0;
    while (waits--) {
        const uint64_t length = spin_length(*history);
        wasted += length < hold ? length : 0;
        *history = history_after_spin(*history, length >= hold);
    }
    return wasted;
}

TEST(failure_shrinks_the_budget_to_nearly_nothing)
{
    spin_history history = 0;
    CHECK_EQUAL(history_budget(history, LEAST, MOST), MOST);
    meet_holds(&history, NEVER, 32);
    CHECK_EQUAL(history_budget(history, LEAST, MOST), LEAST);
    CHECK(meet_holds(&history, NEVER, 10000) / 10000 < MOST / 100);
}

/* However long the failures lasted, the streak's wrapping included, and whatever the new hold. */
TEST(the_budget_recovers_when_spinning_would_win)
{
    for (unsigned failures = 1; failures <= 1U << 12; failures *= 2) {
        spin_history hopeless = 0;
        meet_holds(&hopeless, NEVER, failures);
        for (uint64_t hold = 1; hold <= MOST; hold += hold / 2 + 1) {
            spin_history history = hopeless;
            meet_holds(&history, hold, 600);
            CHECK_EQUAL(meet_holds(&history, hold, 100), 0);
            CHECK_EQUAL(history_budget(history, LEAST, MOST), MOST);
        }
    }
}

TEST(occasional_failures_leave_the_budget_whole)
{
    spin_history history = 0;
    for (unsigned wait = 0; wait < 1000; wait++) {
        history = history_after_spin(history, wait % 4 != 0);
        CHECK_EQUAL(history_budget(history, LEAST, MOST), MOST);
    }
}

TEST(the_budget_keeps_to_its_bounds_and_the_maximum_wins)
{
    for (spin_history history = 0; history <= FAILURE_RATE_MASK; history++) {
        CHECK(history_budget(history, LEAST, MOST) >= LEAST);
        CHECK(history_budget(history, LEAST, MOST) <= MOST);
        CHECK_EQUAL(history_budget(history, MOST, LEAST), LEAST);
        CHECK_EQUAL(history_budget(history, LEAST, 0), 0);
    }
}

static uint32_t locks[20000];

static void lose_spins(const void *lock, int spins)
{
    while (spins--)
        spk_history_learn(lock, false);
}

static uint64_t budget_of(const void *lock)
{
    return history_budget(spk_history_of(lock), LEAST, MOST);
}

TEST(new_lock_starts_from_what_many_others_have_taught)
{
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++) {
        CHECK(i < 32 || budget_of(&locks[i]) == LEAST);
        lose_spins(&locks[i], 1);
    }
}

TEST(lock_that_is_initialised_again_and_again_still_learns)
{
    for (int i = 0; i < 32; i++) {
        spk_history_forget(locks);
        lose_spins(locks, 1);
    }
    spk_history_forget(locks);
    CHECK_EQUAL(budget_of(locks), LEAST);
}

TEST(one_hopeless_lock_spoils_no_other_and_many_spare_a_good_one)
{
    lose_spins(&locks[0], 1000);
    CHECK_EQUAL(budget_of(&locks[0]), LEAST);
    CHECK_EQUAL(budget_of(&locks[1]), MOST);

    spk_history_learn(&locks[1], true);
    for (size_t i = 2; i < 100; i++)
        lose_spins(&locks[i], 1);
    CHECK_EQUAL(budget_of(&locks[1]), MOST);
}
