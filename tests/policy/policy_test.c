/* Drives the spin policy with made-up outcomes. */
#include "check.h"
#include "wait/budget.h"

#define LEAST 100
#define MOST  (50 * MICROSECOND)

static uint64_t spin_length(spin_history history)
{
    return policy_probes(history) ? MOST : policy_budget(history, LEAST, MOST);
}

/* Waits for holds of one length: a spin wins if it lasts that long. Returns the time spun in vain.
 */
static uint64_t meet_holds(spin_history *history, uint64_t hold, unsigned waits)
{
    uint64_t wasted = 0;
    while (waits--) {
        const uint64_t length = spin_length(*history);
        wasted += length < hold ? length : 0;
        *history = policy_after_spin(*history, length >= hold);
    }
    return wasted;
}

static void failure_shrinks_the_budget_to_nearly_nothing(void)
{
    spin_history history = 0;
    CHECK_EQUAL(policy_budget(history, LEAST, MOST), MOST);
    meet_holds(&history, NEVER, 32);
    CHECK_EQUAL(policy_budget(history, LEAST, MOST), LEAST);
    CHECK(meet_holds(&history, NEVER, 10000) / 10000 < MOST / 100);
}

/* However long the failures lasted, the streak's wrapping included, and whatever the new hold. */
static void the_budget_recovers_when_spinning_would_win(void)
{
    for (unsigned failures = 1; failures <= 1U << 25; failures *= 2) {
        spin_history hopeless = 0;
        meet_holds(&hopeless, NEVER, failures);
        for (uint64_t hold = 1; hold <= MOST; hold += hold / 2 + 1) {
            spin_history history = hopeless;
            meet_holds(&history, hold, 600);
            CHECK_EQUAL(meet_holds(&history, hold, 100), 0);
            CHECK_EQUAL(policy_budget(history, LEAST, MOST), MOST);
        }
    }
}

static void occasional_failures_leave_the_budget_whole(void)
{
    spin_history history = 0;
    for (unsigned wait = 0; wait < 1000; wait++) {
        history = policy_after_spin(history, wait % 4 != 0);
        CHECK_EQUAL(policy_budget(history, LEAST, MOST), MOST);
    }
}

static void the_budget_keeps_to_its_bounds_and_the_maximum_wins(void)
{
    for (spin_history history = 0; history <= FAILURE_RATE_MASK; history++) {
        CHECK(policy_budget(history, LEAST, MOST) >= LEAST);
        CHECK(policy_budget(history, LEAST, MOST) <= MOST);
        CHECK_EQUAL(policy_budget(history, MOST, LEAST), LEAST);
        CHECK_EQUAL(policy_budget(history, LEAST, 0), 0);
    }
}

static uint32_t after_trials(uint32_t lean, unsigned trials, uint32_t eager, uint32_t patient)
{
    /* Unequal times, since it is rates that count. */
    while (trials--)
        lean = policy_after_trial(lean, (struct pace_sample){eager, 20000},
                                  (struct pace_sample){3 * patient, 60000});
    return lean;
}

static void trials_choose_the_faster_pace(void)
{
    CHECK(!policy_is_patient(0));
    const uint32_t patient = after_trials(0, 10, 100, 110);
    CHECK(policy_is_patient(patient));
    CHECK(!policy_is_patient(after_trials(patient, 10, 110, 100)));

    /* One noisy trial does not turn a settled lock, and an empty window is no evidence. */
    CHECK(policy_is_patient(after_trials(patient, 1, 1000, 1)));
    CHECK(!policy_is_patient(after_trials(0, 1, 1, 1000)));
    CHECK_EQUAL(after_trials(patient, 10, 100, 0), patient);
    CHECK_EQUAL(after_trials(0, 10, 0, 100), 0);
}

int main(void)
{
    failure_shrinks_the_budget_to_nearly_nothing();
    the_budget_recovers_when_spinning_would_win();
    occasional_failures_leave_the_budget_whole();
    the_budget_keeps_to_its_bounds_and_the_maximum_wins();
    trials_choose_the_faster_pace();
    return 0;
}
