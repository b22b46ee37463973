/*
 * A thread of the command's that watches a live recording from outside. It opens each module's file
 * while that is there, and finds out who holds the awaited locks and what they are doing. It never
 * stops or wakes a thread of the program's.
 */
#ifndef SPK_COMMAND_LOOKOUT_H
#define SPK_COMMAND_LOOKOUT_H

#include "profile/format/recording.h"

/* Once the program has been started. The thread inherits the caller's mask of signals. */
void start_lookout(struct recording *recording);

/* After a last round. */
void stop_lookout(void);

#endif
