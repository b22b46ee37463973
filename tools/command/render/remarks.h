/* What follows the table's rows. */
#ifndef SPK_COMMAND_REMARKS_H
#define SPK_COMMAND_REMARKS_H

#include "profile/format/output.h"

#include <jansson.h>

/* What was missed, and what to do about the worst lock. */
void put_remarks(struct output *output, const json_t *report);

void put_deadlocks(struct output *output, const json_t *report);

#endif
