/* Turns places and stacks of a recording into the frames of a report. */
#ifndef SPK_COMMAND_NAMER_H
#define SPK_COMMAND_NAMER_H

#include "debug_info.h"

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

struct named_call {
    place_t place;        /* first, as the key */
    json_t *frames;       /* innermost first; all but the last are inlined */
    json_t *callee_frame; /* NULL unless the call is known to be direct */
    const char *caller;   /* these two as the source names them, or NULL */
    const char *callee;
    Dwarf_Die function; /* if the caller is known */
};

/* It belongs to the namer. */
const struct named_call *call_at(struct namer *namer, const struct recording *recording,
                                 place_t place);

/* A new array of frames, innermost first. */
json_t *name_stack(struct namer *namer, const struct recording *recording,
                   const struct stack_record *stack);

#endif
