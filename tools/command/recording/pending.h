/* The part of a report about the waits that had not ended. */
#ifndef SPK_COMMAND_PENDING_H
#define SPK_COMMAND_PENDING_H

#include "namer.h"
#include "profile/format/rows.h"

/* A new array for the field "in_progress". */
json_t *new_pendings(struct namer *namer, const struct recording *recording, const struct row *row);

/* A new array of cycles, each an array of threads that wait for the next one's lock. */
json_t *new_deadlocks(const struct recording *recording);

/* A new string, or null if the call is unknown. */
json_t *new_call_name(int64_t number);

#endif
