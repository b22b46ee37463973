/* Names the code and the variables of a target, in the fields that a report has for them. */
#ifndef SPK_COMMAND_NAMING_H
#define SPK_COMMAND_NAMING_H

#include "target.h"

#include <jansson.h>

/* A new array of frames, innermost first, with those of inlined functions. */
json_t *name_frames(struct target *target, const uint64_t *addresses, size_t count);

/* A new object with "symbol", "symbol_offset", "address", "module" and "offset". */
json_t *name_object(const struct target *target, uint64_t address);

#endif
