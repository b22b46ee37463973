/* One function, and one file, for each verb. Each gets the arguments that follow the verb. */
#ifndef SPK_COMMAND_VERBS_H
#define SPK_COMMAND_VERBS_H

/* Returns only if the program cannot be started. */
int run(const char *invoked_as, char **arguments);

__attribute__((noreturn)) void show_settings(char **arguments);

#endif
