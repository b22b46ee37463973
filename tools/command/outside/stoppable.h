/*
 * Which running threads may be stopped, where they cannot be probed. A stop makes a large write to
 * a pipe or a socket return a short count, and /proc does not say what call a running thread is in.
 * So this goes by what the thread has done before.
 */
#ifndef SPK_COMMAND_STOPPABLE_H
#define SPK_COMMAND_STOPPABLE_H

#include "calls.h"

void note_sleep_in(pid_t task, const struct system_call *call);

/* The first call for a thread watches it for some milliseconds. */
bool may_stop_runner(pid_t task);

#endif
