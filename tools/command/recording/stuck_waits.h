/*
 * Applies STUCK_AFTER to the locks that a recording only watches. Their waiters sleep in libc and
 * cannot look at a clock, so the command does that for them.
 */
#ifndef SPK_COMMAND_STUCK_WAITS_H
#define SPK_COMMAND_STUCK_WAITS_H

#include "profile/format/recording.h"

/* Call it often, from one thread. It does nothing until a slice of STUCK_AFTER has passed. */
void check_for_stuck_waits(struct recording *recording);

#endif
