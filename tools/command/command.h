/* What the parts of the spinpark command share. */
#ifndef SPK_COMMAND_H
#define SPK_COMMAND_H

#include "text.h"

/* As env(1) has them, so that they are unlikely to be the program's own. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127
};

#define PRELOAD_NAME "libspinpark-preload.so"

/* Strings that these functions return are never freed: the command soon exits or is replaced. */

/* ---- main.c ---- */

__attribute__((noreturn)) void fail(const char *format, ...) PRINTF_LIKE(1, 2);
__attribute__((noreturn)) void fail_usage(const char *problem, const char *argument);
__attribute__((noreturn)) void show_help(void);

char *formatted(const char *format, ...) PRINTF_LIKE(1, 2);

/* ---- run.c ---- */

/* `spinpark run`. Returns only if the program cannot be started. */
int run(const char *invoked_as, char **arguments);

/* ---- paths.c ---- */

/* The file that execvp() would run, or NULL. */
const char *find_program(const char *name);

const char *find_self(const char *invoked_as);

/* Finds the preload from the command's own path, and adds it to LD_PRELOAD. */
void arrange_preload(const char *self);

void set_variable(const char *name, const char *value);

/* ---- inspect.c ---- */

/* The command stands in for the preload here, as the two are built alike. */
void warn_if_preload_cannot_apply(const char *program, const char *self);

#endif
