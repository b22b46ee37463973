/*
 * A sample finds a holder somewhere inside its hold, perhaps deep in memcpy(). This finds the
 * function to blame for the hold, from the calls that the code on its stack can make.
 */
#ifndef SPK_COMMAND_LOCK_CALLS_H
#define SPK_COMMAND_LOCK_CALLS_H

#include "target.h"

/*
 * Drops the frames inside the innermost function that takes or releases any lock, and returns the
 * address of such a call in it. Returns 0, and drops nothing, if that cannot be told.
 */
uint64_t cut_to_lock_call(struct target *target, struct trace *trace);

#endif
