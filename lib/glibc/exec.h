/* A library that is built with exec.c learns of each program that its process starts. */
#ifndef SPK_GLIBC_EXEC_H
#define SPK_GLIBC_EXEC_H

#include "base/compiler.h"

#include <stdbool.h>
#include <sys/types.h>

/* The library defines these. The first returns a ticket for the second, which follows if the call
 * returns. `program` is NULL if it is given by a descriptor. `child` is 0 unless one was spawned.
 * Both may run in the child of a vfork(). */
INTERNAL unsigned spk_before_exec(const char *program, char *const *arguments, bool spawns);
INTERNAL void spk_after_exec(unsigned ticket, pid_t child);

#endif
