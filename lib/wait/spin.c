#include "wait.h"

#include "backoff.h"
#include "budget.h"
#include "yield.h"

static void learn(struct wait *wait, bool won)
{
    if (!wait->has_learned && wait->object)
        spk_history_learn(wait->object, won);
    wait->has_learned = true;
}

static void end_spin(struct wait *wait)
{
    wait->phase = wait->yields_last && wait->steps_left ? PHASE_YIELDING_LAST : PHASE_PARKING;
}

static void spend(struct wait *wait, uint64_t time)
{
    wait->has_paused = true;
    wait->budget_left -= min_u64(time, wait->budget_left);
    if (wait->budget_left)
        return;
    learn(wait, false);
    end_spin(wait);
}

/* Returns the time since the last reading. Between two pauses, that is what the poll took. */
static uint64_t advance_clock(struct wait *wait)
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
        advance_clock(wait);
    } while (wait->now < min_u64(start + length, wait->deadline));
    spend(wait, min_u64(wait->now - start, length + LONGEST_GAP)); /* the rest was preemption */
}

/* Backing off says nothing about the holder, so it teaches the budget nothing. */
static void back_off(struct wait *wait, uint64_t least)
{
    if (wait->phase == PHASE_YIELDING)
        wait->phase = PHASE_BACKING_OFF;
    wait->has_learned = true;
    wait->backoff = min_u64(max_u64(2 * wait->backoff, least), LONGEST_BACKOFF);
    relax_for(wait, wait->backoff);
}

static bool yield(struct wait *wait)
{
    return parks_in_kernel() && has_time_to_yield(wait->now, wait->deadline) &&
           spk_yield(&wait->now);
}

/* ---- Beginning ---- */

void spk_wait_renew_budget(struct wait *wait)
{
    const uint64_t most = setting(SETTING_SPIN_MAX);
    const spin_history history = setting(SETTING_ADAPT) ? spk_history_of(wait->object) : 0;

    wait->budget = history_budget(history, setting(SETTING_SPIN_MIN), most);
    wait->budget_left = history_probes(history) ? most : wait->budget;
    wait->is_long_spin = wait->budget_left > SHORT_BUDGET;
    wait->gap = FIRST_GAP;
    wait->backoff = 0;
    wait->has_paused = wait->has_learned = false;
    wait->phase = PHASE_SPINNING;
    if (!wait->budget_left)
        end_spin(wait);
}

static void begin_first_spin(struct wait *wait, const volatile void *object)
{
    wait->object = object;
    wait->steps_left = LONE_STEPS;
    spk_wait_renew_budget(wait);
    if (!wait->yields_last && wait->steps_left && wait->budget_left &&
        wait->budget == setting(SETTING_SPIN_MAX))
        wait->phase = PHASE_YIELDING;
}

void spk_wait_begin(struct wait *wait, const volatile void *object, uint64_t deadline)
{
    wait->now = wait->started = wait->competing_since = spk_os_now();
    wait->deadline = deadline;
    begin_first_spin(wait, object);
}

void spk_wait_turn_to(struct wait *wait, const volatile void *object)
{
    wait->timeout = 0;
    wait->is_watching = wait->is_urgent = false;
    wait->yields_last = WRITERS_YIELD_LAST;
    begin_first_spin(wait, object);
}

/* ---- Passing the time ---- */

void spk_wait_pause(struct wait *wait)
{
    const uint64_t poll_time = advance_clock(wait);
    const enum wait_phase phase = wait->phase;

    if (phase < PHASE_SPINNING && --wait->steps_left == 0)
        wait->phase = PHASE_SPINNING;
    if (wait->is_urgent) {
        relax_for(wait, FIRST_GAP);
    } else if (phase == PHASE_BACKING_OFF) {
        back_off(wait, 0);
    } else if ((phase == PHASE_YIELDING || wait->only_yields) && yield(wait)) {
        if (wait->steps_left + FREE_YIELDS >= (unsigned)LONE_STEPS)
            wait->competing_since = wait->now;
        spend(wait, YIELD_COST);
    } else {
        relax_for(wait, max_u64(wait->gap, min_u64(poll_time * GAP_PER_POLL_TIME, CONGESTED_GAP)));
        wait->gap = min_u64(2 * wait->gap, LONGEST_GAP);
    }
}

static void poll_for_signal(struct wait *wait)
{
    arch_relax();
    wait->has_paused = true;
    if (++wait->polls == SIGNAL_POLLS)
        wait->phase = PHASE_YIELDING;
}

bool spk_wait_spin(struct wait *wait)
{
    if (wait->phase == PHASE_PARKING)
        return false;
    if (wait->phase == PHASE_POLLING)
        poll_for_signal(wait);
    else if (wait->phase != PHASE_YIELDING_LAST)
        spk_wait_pause(wait);
    else if (!yield(wait) || --wait->steps_left == 0)
        wait->phase = PHASE_PARKING;
    return true; /* even at the last step, so that a spinner leaves the count before it parks */
}

/* ---- What the protocol saw ---- */

/* Begins the wait as backoff.h describes. The thread times its polls after the backoff, so it keeps
 * backing off only if the others keep the cache line busy without it. */
static void recall_collisions(struct wait *wait)
{
    struct backoff *own = own_backoff();
    const uint32_t backoffs = arch_load(&own->backoffs);

    if (arch_load(&own->crowded_waits)) {
        (void)own_add(&own->crowded_waits, UINT32_MAX);
        wait_spin_plainly(wait);
    }
    if (wait->phase != PHASE_YIELDING)
        return;
    if (backoffs)
        back_off(wait, (uint64_t)backoffs * FIRST_BACKOFF);
    if (arch_load(&own->collisions) >= (backoffs ? backoffs : JUDGE_EVERY)) {
        const uint64_t more = min_u64(max_u64(2 * (uint64_t)backoffs, 1), MOST_BACKOFFS);
        arch_store(&own->backoffs,
                   spk_line_is_bouncing(wait->object) ? (uint32_t)more : backoffs / 2);
        arch_store(&own->collisions, 0);
        spk_yield_note_contender(wait->now);
    }
}

static void back_off_after_lost_race(struct wait *wait)
{
    const uint64_t attempt_time = advance_clock(wait);

    if (wait->budget_left && BACKS_OFF_AFTER_LOST_RACE)
        back_off(wait, max_u64(attempt_time * GAP_PER_POLL_TIME, FIRST_BACKOFF));
}

void spk_wait_saw(struct wait *wait, enum sighting sighting)
{
    switch (sighting) {
    case SAW_NOTHING:
        break;
    case SAW_FREE:
        if (wait->has_paused)
            learn(wait, true);
        break;
    case SAW_LOST_RACE:
        if ((wait->joined_at || wait->phase < PHASE_SPINNING) && !wait->is_urgent)
            back_off_after_lost_race(wait);
        break;
    case SAW_COLLISION:
        recall_collisions(wait);
        break;
    case SAW_LOST_FIRST_RACE:
        recall_collisions(wait);
        back_off_after_lost_race(wait);
        break;
    case SAW_NO_SIGNAL:
        wait->only_yields = CONDITIONS_ONLY_YIELD && wait->is_long_spin;
        if (wait->phase == PHASE_YIELDING && arch_load(&own_backoff()->has_own_cpu) &&
            SIGNAL_POLLS > 0)
            wait->phase = PHASE_POLLING;
        break;
    case SAW_STARVATION:
        wait_spin_plainly(wait);
        break;
    case SAW_HANDOFF_COMING:
        wait->is_urgent = true;
        break;
    case SAW_WIPEABLE_FLAG:
        wait->is_watching = true;
        spk_wait_read_clock(wait); /* the watch counts from the flag */
        break;
    case SAW_QUEUE_MOVE: /* the timeout grows without limit, so in the end it outlasts the queue */
        if (TIMEOUT_OUTGROWS_QUEUE)
            wait->timeout = time_after(wait->timeout, wait->timeout);
        break;
    }
}
