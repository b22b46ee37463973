/*
 * A yield lets a preempted holder run, and keeps a CPU busy where parking would idle it. But it
 * gives a whole time slice to any unrelated thread, one that has nothing to do with the locks. So
 * waiters record when they last ran on each CPU. If none ran for a long time during a yield, that
 * time went to unrelated threads. It is charged to the CPU, and a CPU with too high a charge makes
 * no yields until the charge has run down.
 */
#ifndef SPK_YIELD_H
#define SPK_YIELD_H

#include "tuning.h"

#include <stdbool.h>
#include <stdint.h>

void spk_yield_note_contender(uint64_t now);

static inline bool has_time_to_yield(uint64_t now, uint64_t deadline)
{
    return YIELDS && deadline > time_after(now, LONGEST_YIELD);
}

/* Whether this deadline, and this CPU's charge, allow a yield at present. */
bool spk_may_yield(uint64_t deadline);

/* Yields and moves `*now` on, unless unrelated threads have had their share of this CPU. */
bool spk_yield(uint64_t *now);

#endif
