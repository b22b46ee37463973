/* One function, and one file, for each verb. Each gets the arguments from the verb on. */
#ifndef SPK_COMMAND_VERBS_H
#define SPK_COMMAND_VERBS_H

/* These return the exit status. */
int run(const char *invoked_as, char **arguments);
int record(const char *invoked_as, char **arguments);

__attribute__((noreturn)) void show_report(char **arguments);
__attribute__((noreturn)) void show_diff(char **arguments);
__attribute__((noreturn)) void show_top(char **arguments);
__attribute__((noreturn)) void show_why(char **arguments);
__attribute__((noreturn)) void show_settings(char **arguments);

#endif
