/*
 * When threads far outnumber CPUs, a waiter's real rival is the scheduler: it queues for a CPU
 * behind every thread that runs out its time slice. So while waits are very long, a thread that
 * keeps running on the lock steps aside after a short turn.
 */
#ifndef SPK_TURN_H
#define SPK_TURN_H

#include "arch.h"
#include "hints.h"
#include "settings/settings.h"

/* In multiples of FAIR_AFTER: a very long wait. In ticks: how long one is remembered. */
#define TURN_LONG_WAIT  16
#define TURN_REMEMBERED 16

bool spk_turn_has_run_out(uint64_t now);

static inline void turn_note_wait(struct hints *hints, uint64_t waited, uint64_t now)
{
    if (waited / TURN_LONG_WAIT > setting(SETTING_FAIR_AFTER))
        arch_store(&hints->long_wait_at, hints_tick(now));
}

/* For each arrival in the slow path: whether the caller should step aside before it competes. */
static inline bool turn_is_over(const struct hints *hints, uint64_t now)
{
    return hints_tick(now) - arch_load(&hints->long_wait_at) <= TURN_REMEMBERED &&
           spk_turn_has_run_out(now);
}

#endif
