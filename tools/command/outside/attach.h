/* Opens a living process as a target, or explains why that is not allowed. */
#ifndef SPK_COMMAND_ATTACH_H
#define SPK_COMMAND_ATTACH_H

#include "target.h"

/* Returns NULL, or else the cause and the cure, as text to be freed. */
char *attach(struct target *target, pid_t process);

/* The same for a call of ptrace() that failed with this error. */
char *explain_refusal(pid_t task, int error);

/* The path of its program, to be freed. */
char *program_of(const struct target *target);

#endif
