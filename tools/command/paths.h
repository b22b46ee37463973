/* Finds the program, the command itself and the preload, and names the preload to the loader. */
#ifndef SPK_COMMAND_PATHS_H
#define SPK_COMMAND_PATHS_H

/* The file that execvp() would run, or NULL. */
const char *find_program(const char *name);

const char *find_self(const char *invoked_as);

/* Finds the preload from the command's own path, and adds it to LD_PRELOAD. */
void arrange_preload(const char *self);

void set_variable(const char *name, const char *value);

#endif
