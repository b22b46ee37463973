/* Names a lock that lies inside a variable, from debug information. */
#ifndef SPK_COMMAND_MEMBERS_H
#define SPK_COMMAND_MEMBERS_H

#include "target.h"

/*
 * Such as "bank.accounts[2].lock", to be freed, or NULL. To search a large program would take too
 * long, so only the source files of the functions in `trace` are asked about the variable.
 */
char *name_member(const struct target *target, uint64_t address, const struct trace *trace);

#endif
