/* Finds the program, the command itself and the preload, and names the preload to the loader. */
#ifndef SPK_COMMAND_PATHS_H
#define SPK_COMMAND_PATHS_H

#define SPIN_PRELOAD    "libspinpark-preload.so"
#define MUTEX_PRELOAD   "libspinpark-mutex.so"
#define OBSERVE_PRELOAD "libspinpark-observe.so"

/* The file that execvp() would run, or NULL. */
const char *find_program(const char *name);

const char *find_self(const char *invoked_as);

/* Looks for one of spinpark's libraries from the command's own path. */
void add_preload(const char *self, const char *name);

#endif
