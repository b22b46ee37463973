/*
 * Which programs were started and never joined the recording. Whoever starts one writes its name
 * down, and the program strikes it out as it joins. Safe in the child of a vfork().
 */
#ifndef SPK_PROFILE_LAUNCHES_H
#define SPK_PROFILE_LAUNCHES_H

#include "recording.h"

/* Returns a ticket, which may be LAUNCH_RECORDS if there was no room. */
unsigned spk_launch_begins(struct recording *recording, const char *program, bool in_new_process);

/* `process` is the new one's id, or 0 if nothing was started. */
void spk_launch_ends(struct recording *recording, unsigned ticket, long process);

void spk_launch_joined(struct recording *recording);

#endif
