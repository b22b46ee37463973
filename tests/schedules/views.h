/*
 * What each thread is bound to see of the others, on a CPU as weakly ordered as AArch64 or POWER.
 *
 * A view is a set of events. A write carries what its thread knew at its last fence. A load picks
 * that up, and the thread knows it from its next fence on, or at once if the load acquires. A write
 * that releases carries all that its thread knows or has picked up. That last part holds on both
 * CPUs, and is the one way in which this promises more than C11.
 *
 * Only a few events are followed. One kind is a delayed write, which the search picks from among
 * all writes: a thread that does not know of it may still read the value from before. The other
 * kind is a use of what the lock protects, which the rules require later users to know of.
 *
 * Outside a scenario with weak ordering, no event is followed and every thread knows everything.
 */
#ifndef SCHEDULES_VIEWS_H
#define SCHEDULES_VIEWS_H

#include "state.h"

/* ---- For memory.c ---- */

void views_read(struct state *state, struct thread *thread, int cell, enum seam_order order);
void views_write(struct state *state, struct thread *thread, int cell, enum seam_order order,
                 bool is_update);

/* ---- For the machine ---- */

void views_fence(struct state *state, struct thread *thread);

/* Whether a fence now would bind the threads that fence later. */
bool views_fence_is_felt(const struct state *state, const struct thread *thread);

/* Delays the write to the cell that the thread has just made, which replaced this value. */
void views_delay(struct state *state, struct thread *thread, int cell, value_id replaced,
                 event_set carried);

bool views_may_miss(const struct state *state, const struct thread *thread, int cell, int delay);

/* Reads the value from before that delayed write. */
value_id views_miss(struct state *state, struct thread *thread, int delay);

/* Drops the delayed writes that nobody can miss any more, so that equal states look equal. */
void views_tidy(struct state *state);

/* ---- For the rules. Each returns false if the use races with an earlier one. ---- */

bool views_use_shared(struct state *state, struct thread *thread);
bool views_use_exclusively(struct state *state, struct thread *thread);

#endif
