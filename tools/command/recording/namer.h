/* Turns places and stacks of a recording into the frames of a report. */
#ifndef SPK_COMMAND_NAMER_H
#define SPK_COMMAND_NAMER_H

#include "debug_info.h"

#include <jansson.h>
#include <pthread.h>

/* It remembers what it has read, and serves any number of copies of one recording. */
struct namer *new_namer(void);
void free_namer(struct namer *namer);

/*
 * A thread that holds the namer lets go of it while it is inside libdw. Another can then stop it:
 * that one keeps it for good, and gets only the names that have been read.
 */
void hold_namer(struct namer *namer);
void release_namer(struct namer *namer);
void stop_namer(struct namer *namer);
bool has_stopped(const struct namer *namer);

/* The latest one's path, or NULL. For any thread. */
const char *module_being_read(const struct namer *namer);

/* Whether names were needed from a module whose file had gone or changed. */
bool lacks_module(const struct namer *namer, uint32_t index);

/* A new object with "module" and "offset". */
json_t *name_place(const struct recording *recording, place_t place);

/* Each a new string or null: a symbol made readable, and the function that contains a call. */
json_t *name_symbol(const char *symbol);
json_t *name_function(struct namer *namer, const struct recording *recording, place_t place);

struct named_variable {
    place_t place;      /* first, as the key */
    const char *symbol; /* or NULL */
    uint64_t offset;    /* of the place in it */
};

struct named_variable variable_at(struct namer *namer, const struct recording *recording,
                                  place_t place);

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

/* False if the function that makes the call is known to make none to `callee`. */
bool may_call(const struct namer *namer, const struct named_call *caller, const char *callee);

/* A new array of frames, innermost first. */
json_t *name_stack(struct namer *namer, const struct recording *recording,
                   const struct stack_record *stack);

#endif
