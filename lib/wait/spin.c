#include "wait.h"

#include "backoff.h"
#include "budget.h"
#include "settings/settings.h"
#include "yield.h"

static void learn(struct wait *wait, bool won)
{
    if (!wait->has_learned)
        spk_history_learn(wait->lock, won);
    wait->has_learned = true;
}

static void spend(struct wait *wait, uint64_t time)
{
    wait->has_paused = true;
    wait->budget_left -= min_u64(time, wait->budget_left);
    if (wait->budget_left)
        return;
    wait->has_met_stall = !wait->has_learned && wait->budget == setting(SETTING_SPIN_MAX);
    learn(wait, false);
}

/* Also finds out how long the protocol took since the last pause. */
static uint64_t read_clock(struct wait *wait)
{
    const uint64_t before = wait->now;
    wait->now = max_u64(spk_os_now(), before + 1); /* even if the clock has stopped */
    return wait->now - before;
}

static void relax_for(struct wait *wait, uint64_t gap)
{
    const uint64_t start = wait->now;
    const uint64_t length =
        jittered(wait->budget_left ? min_u64(gap, wait->budget_left) : gap, start);

    do {
        arch_relax();
        read_clock(wait);
    } while (wait->now < min_u64(start + length, wait->deadline));
    spend(wait, min_u64(wait->now - start, length + LONGEST_GAP)); /* the rest was preemption */
}

/* Giving way says nothing about the holder, so it teaches the budget nothing. */
static void give_way(struct wait *wait, uint64_t least)
{
    wait->has_learned = true;
    wait->patient_gap = min_u64(max_u64(2 * wait->patient_gap, least), LONGEST_PATIENT_GAP);
    relax_for(wait, wait->patient_gap);
}

/* Returns whether there was one to use up. */
static bool use_one(volatile uint32_t *waits_left)
{
    const uint32_t left = arch_load(waits_left);
    if (left)
        arch_store(waits_left, left - 1);
    return left != 0;
}

void spk_wait_renew_budget(struct wait *wait)
{
    const uint64_t most = setting(SETTING_SPIN_MAX);
    const spin_history history = setting(SETTING_ADAPT) ? spk_history_of(wait->lock) : 0;

    wait->budget = history_budget(history, setting(SETTING_SPIN_MIN), most);
    wait->budget_left = history_probes(history) ? most : wait->budget;
    wait->needs_slot = wait->budget_left > SLOTLESS_BUDGET;
    wait->gap = FIRST_GAP;
    wait->patient_gap = 0;
    wait->lone_pauses = 0;
    wait->has_paused = wait->has_learned = false;
}

void spk_wait_turn_to(struct wait *wait, const volatile void *lock)
{
    wait->lock = lock;
    wait->timeout = 0;
    wait->was_woken = wait->is_watching = false;
    spk_wait_renew_budget(wait);
    if (wait->budget == setting(SETTING_SPIN_MAX))
        wait->lone_pauses = LONE_PAUSES;
}

void spk_wait_begin(struct wait *wait, const volatile void *lock, uint64_t deadline)
{
    wait->now = wait->started = spk_os_now();
    wait->deadline = deadline;
    spk_wait_turn_to(wait, lock);
}

void spk_wait_recall_collisions(struct wait *wait)
{
    struct backoff *backoff = own_backoff();

    if (use_one(&backoff->crowded_waits)) {
        wait->lone_pauses = 0;
    } else if (use_one(&backoff->patient_waits) && wait->lone_pauses && wait->budget_left) {
        const uint32_t haste = arch_load(&backoff->haste);
        give_way(wait, LONGEST_PATIENT_GAP - haste);
        arch_store(&backoff->haste, haste > HASTE_FADES_BY ? haste - HASTE_FADES_BY : 0);
        arch_store(&backoff->judged_at, (uint32_t)wait->now);
        spk_yield_note_contender(wait->now);
    }
}

static bool yield(struct wait *wait)
{
    return YIELDS && parks_in_kernel() && wait->deadline > time_after(wait->now, LONGEST_YIELD) &&
           spk_yield(&wait->now);
}

void spk_wait_put_off_yields(struct wait *wait)
{
    wait->late_yields = LONE_PAUSES;
    wait->lone_pauses = 0;
}

bool spk_wait_yield(struct wait *wait)
{
    if (!wait->late_yields)
        return false;
    wait->late_yields--;
    return yield(wait);
}

void spk_wait_pause(struct wait *wait, bool urgent)
{
    const uint64_t poll_time = read_clock(wait);
    const bool is_alone = wait->lone_pauses > 0;

    wait->lone_pauses -= is_alone;
    if (urgent) {
        relax_for(wait, FIRST_GAP);
    } else if (is_alone && wait->patient_gap) {
        give_way(wait, 0);
    } else if (is_alone && yield(wait)) {
        spend(wait, YIELD_COST);
    } else {
        relax_for(wait, max_u64(wait->gap, min_u64(poll_time * GAP_PER_POLL_TIME, CONGESTED_GAP)));
        wait->gap = min_u64(2 * wait->gap, LONGEST_GAP);
    }
}

void spk_wait_note_chance(struct wait *wait)
{
    if (wait->has_paused)
        learn(wait, true);
}

void spk_wait_note_lost_race(struct wait *wait)
{
    const uint64_t attempt_time = read_clock(wait);

    if (wait->budget_left && GIVES_WAY_AFTER_LOST_RACE)
        give_way(wait, max_u64(attempt_time * GAP_PER_POLL_TIME, FIRST_PATIENT_GAP));
}

void spk_wait_note_crowd(struct wait *wait)
{
    wait->lone_pauses = 0;
    arch_store(&own_backoff()->crowded_waits, CROWDED_WAITS);
}
