/* What may be done to a running thread where the system forbids a probe (probe.h). */
#ifndef SPK_COMMAND_RUNNERS_H
#define SPK_COMMAND_RUNNERS_H

#include <stdbool.h>

/*
 * A stop makes a large write to a pipe or a socket return a short count, and /proc does not say
 * what call a running thread is in. So only the user can allow it.
 */
void allow_stopping_runners(void);

/* Whether a capture has failed for want of that. */
bool runners_were_missed(void);

#endif
