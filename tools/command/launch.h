/* What `run` and `record` share: turning options into settings, and executing the program. */
#ifndef SPK_COMMAND_LAUNCH_H
#define SPK_COMMAND_LAUNCH_H

#include "settings/settings.h"

void set_setting(enum setting_id id, const char *value);

/* The value of --set. */
void take_assignment(const char *assignment);

/* The program and its arguments, which follow the options. Fails if any setting is bad. */
char **program_to_launch(char **arguments);

/* Returns only if the program cannot be started, with the exit status for that. */
int become(char **program);

#endif
