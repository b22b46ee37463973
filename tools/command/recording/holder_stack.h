/* The stack of a holder that never releases, and so never records its own. */
#ifndef SPK_COMMAND_HOLDER_STACK_H
#define SPK_COMMAND_HOLDER_STACK_H

#include "profile/format/recording.h"

#include <sys/types.h>

/* Adds it to a live recording, and returns its record. 0 unless the thread is asleep. */
uint32_t record_stack_of_sleeper(struct recording *recording, pid_t thread);

#endif
