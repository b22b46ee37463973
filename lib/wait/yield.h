/*
 * A yield lets a preempted holder run, and keeps a CPU busy where parking would idle it. But it
 * gives a whole time slice to any unrelated thread, one that has nothing to do with the locks. So
 * waiters record when they last ran on each CPU. If none ran for a long time during a yield, that
 * time went to unrelated threads. It is charged to the CPU, and a CPU with too high a charge makes
 * no yields until the charge has run down.
 */
#ifndef SPK_YIELD_H
#define SPK_YIELD_H

#include <stdbool.h>
#include <stdint.h>

void spk_yield_note_contender(uint64_t now);

/* Whether no other thread of the process can run during a spin: it has one CPU, and may not yield.
 */
bool spk_spin_is_hopeless(void);

/* Yields and moves `*now` on, unless unrelated threads have had their share of this CPU. */
bool spk_yield(uint64_t *now);

#endif
