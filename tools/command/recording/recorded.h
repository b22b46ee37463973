/* Which threads the command may look into, or signal, on the word of its recording. */
#ifndef SPK_COMMAND_RECORDED_H
#define SPK_COMMAND_RECORDED_H

#include "share.h"

void recognise_members_of(const struct share *share);

/* Whether the thread's process has that recording mapped. For one thread of the command's. */
bool is_recorded(pid_t thread);

#endif
