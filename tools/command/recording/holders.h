/* Works out who held a lock, from the stack at its release and the call that took it. */
#ifndef SPK_COMMAND_HOLDERS_H
#define SPK_COMMAND_HOLDERS_H

#include "namer.h"

/*
 * As name_stack(), but with the function that a tail call has taken off the stack. Functions that
 * only took the lock or only released it become keys of the object `wrappers`.
 */
json_t *name_holder(struct namer *namer, const struct recording *recording,
                    const struct stack_record *stack, json_t *wrappers);

#endif
