/*
 * How often to poll. Eager polling hands the lock over at once; patient polling lets one thread run
 * on with the lock and its data in its own cache. Which is faster depends on costs that cannot be
 * seen from here, so a busy lock is put on trial: one short window of each, in which every thread
 * counts its turns, and then votes.
 *
 * The clock alone sets the windows, so all threads and processes switch together. Each therefore
 * measures what is best for all, not what it gains by being eager among the patient.
 */
#ifndef SPK_PACE_H
#define SPK_PACE_H

#include "hints.h"

#include <stdbool.h>

/* For each arrival in the slow path: whether this wait should poll patiently. */
bool spk_pace_is_patient(const volatile void *lock, struct hints *hints, uint64_t now);

/* For each release of a lock that is on trial (detour.h). */
void spk_pace_count_turn(const volatile void *lock);

#endif
