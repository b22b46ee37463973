/*
 * Applies STUCK_AFTER to the locks that a recording only watches. Their waiters sleep in libc and
 * cannot look at a clock, so the command does that for them.
 */
#ifndef SPK_COMMAND_STUCK_WAITS_H
#define SPK_COMMAND_STUCK_WAITS_H

#include "profile/format/sightings.h"

/* For each wait that goes on, in each round. The command has run for `passed` since the last. */
void check_stuck(const struct recording *recording, const struct seen_wait *wait, uint64_t passed);

#endif
