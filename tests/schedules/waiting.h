/*
 * The shipped waiting, for a target to include once. What it learns is left out: every lock has the
 * full budget, and the scenario says how a wait begins.
 */
#ifndef SCHEDULES_WAITING_H
#define SCHEDULES_WAITING_H

/* NOLINTBEGIN(bugprone-suspicious-include): for their tables, and under any planted fault */
#include "os/copies.c"
#include "sync/reader_table.c"
#include "wait/park.c"
#include "wait/spin.c"
#include "wait/spinners.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "target.h"

struct backoff spk_backoffs[SHARDS];

bool target_ignores_writes(uintptr_t address)
{
    return address - (uintptr_t)spk_backoffs < sizeof spk_backoffs ||
           address - (uintptr_t)wakes < sizeof wakes;
}

spin_history spk_history_of(const volatile void *lock)
{
    (void)lock;
    return 0;
}

void spk_history_learn(const volatile void *lock, bool won)
{
    (void)lock, (void)won;
}

void spk_history_forget(const volatile void *lock)
{
    (void)lock;
}

bool spk_line_is_bouncing(const volatile uint32_t *word)
{
    (void)word;
    return false;
}

void spk_yield_note_contender(uint64_t now)
{
    (void)now;
}

volatile uint32_t spk_has_one_cpu;

bool spk_may_yield(uint64_t deadline)
{
    (void)deadline;
    return false;
}

/* Any thread may run at any step anyway, so a yield would add nothing to a pause. */
bool spk_yield(uint64_t *now)
{
    (void)now;
    return false;
}

#endif
