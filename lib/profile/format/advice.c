#include "advice.h"

#include "cells.h"

/* The share of the looks, or of the waiting, that makes a cause. */
#define MOST_PERCENT 60

#define FREQUENT_WAITS 200 /* a second */

static bool matters(const struct evidence *evidence)
{
    return evidence->waits > 0 && evidence->wait >= evidence->elapsed / 100 &&
           (evidence->waits >= 10 || evidence->wait >= 100 * MILLISECOND);
}

static bool is_frequent(const struct evidence *evidence)
{
    return evidence->waits >= max_u64(100, evidence->elapsed / (SECOND / FREQUENT_WAITS));
}

/* What the worst holder mostly did during its long holds, or else ACTIVITIES. */
static enum activity cause_of_long_holds(const struct holds *holds)
{
    enum activity activity = RUNNING;

    if (looks_in(holds) < ENOUGH_LOOKS || holds->long_wait < holds->brief_wait)
        return ACTIVITIES;
    while (activity < ACTIVITIES &&
           share(holds->looks[activity], looks_in(holds), 100) < MOST_PERCENT)
        activity++;
    return activity;
}

/*
 * With more threads than CPUs, a few stalls can have most of the waiting although nobody holds the
 * lock for long: it is free, and the waiter that was woken has no CPU. The typical wait then tells.
 */
static bool has_brief_holds(const struct evidence *evidence)
{
    const uint32_t *looks = evidence->holds.looks;

    return is_frequent(evidence) && evidence->brief_wait > 0 &&
           (evidence->brief_wait >= evidence->long_wait ||
            (evidence->typical_wait < LONG_HOLD &&
             (uint64_t)looks[ASLEEP] + looks[RUNNING] < ENOUGH_LOOKS));
}

static void put_cures_for_brief_holds(struct output *output, const struct evidence *evidence)
{
    if (evidence->can_be_replaced)
        spk_put(output, "  - Try `spinpark run --mutex`, whose waiters spin before they sleep.\n");
    if (evidence->count > 2 && evidence->hottest_percent > 50)
        spk_put(output, "  - Spread the load over its family: one lock has most of the waiting.\n");
    else if (evidence->count > 1)
        spk_put(output, "  - Split the data over more than these %s locks, as with more shards.\n",
                spk_count_cell(evidence->count).text);
    else
        spk_put(output, "  - Split the lock, with one for each part of the data.\n");
    if (evidence->typical_wait >= 10 * LONG_HOLD)
        spk_put(output, "  - Run fewer threads: a typical wait is far longer than a hold.\n");
    if (!evidence->is_rwlock)
        spk_put(output, "  - If most holders only read, use a reader-writer lock.\n");
}

static void put_cure(struct output *output, const struct evidence *evidence)
{
    const enum activity cause = cause_of_long_holds(&evidence->holds);
    const struct cell length = spk_time_cell(long_hold_in(&evidence->holds));

    if (cause == ASLEEP) {
        spk_put(output, "  It sleeps%s", *evidence->call ? " in " : "");
        spk_put_text(output, evidence->call);
        spk_put(output, " with the lock held. Move that call out from under the lock.\n");
    } else if (cause == RUNNING) {
        spk_put(output,
                "  It runs for %s with the lock held. Shorten the hold: work first, then lock.\n",
                length.text);
    } else if (cause == WAITING_FOR_CPU) {
        spk_put(output,
                "  It waits for a CPU with the lock held. Run fewer threads, or on more CPUs.\n");
        if (is_frequent(evidence) && evidence->typical_wait < LONG_HOLD) {
            spk_put(output, "  Otherwise the holds are brief and frequent:\n");
            put_cures_for_brief_holds(output, evidence);
        }
    } else if (has_brief_holds(evidence)) {
        spk_put(output, "  The holds are brief and frequent:\n");
        put_cures_for_brief_holds(output, evidence);
    }
}

void spk_put_advice(struct output *output, const struct evidence *evidence)
{
    if (!matters(evidence))
        return;
    if (!evidence->knows_holders) {
        spk_put(output, "advice: this report names no holders. `spinpark record` finds them.\n");
    } else if (evidence->holder) {
        spk_put(output, "advice: ");
        spk_put_text(output, evidence->holder);
        spk_put(output, " holds lock 1 during %u%% of the waiting for it.\n",
                share(evidence->holder_wait, evidence->wait, 100));
        put_cure(output, evidence);
    }
}
