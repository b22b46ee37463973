/* Turns places and stacks of a recording into the frames of a report. */
#ifndef SPK_COMMAND_NAMER_H
#define SPK_COMMAND_NAMER_H

#include "report/recording.h"

#include <jansson.h>

/* It remembers what it has read, and serves any number of copies of one recording. */
struct namer *new_namer(void);
void free_namer(struct namer *namer);

/* A new object with "module" and "offset". */
json_t *name_place(const struct recording *recording, place_t place);

/* The function that contains a call, or the variable that contains a lock: a new string or null. */
json_t *name_function(struct namer *namer, const struct recording *recording, place_t place);
json_t *name_variable(struct namer *namer, const struct recording *recording, place_t place,
                      uint64_t *offset_in_variable);

/* A new array of frames, innermost first. A holder's regains what a tail call has taken from it. */
json_t *name_stack(struct namer *namer, const struct recording *recording,
                   const struct stack_record *stack);
json_t *name_holder(struct namer *namer, const struct recording *recording,
                    const struct stack_record *stack, enum lock_kind kind);

#endif
