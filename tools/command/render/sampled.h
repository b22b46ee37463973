/* What is particular to a report that was sampled from outside. */
#ifndef SPK_COMMAND_SAMPLED_H
#define SPK_COMMAND_SAMPLED_H

#include "fields.h"

/* Of a report or of one of its locks. Its counts of waits are lower bounds, and it has no
 * percentiles.
 */
static inline bool is_sampled(const json_t *object)
{
    return json_object_get(object, "sampled") || json_object_get(object, "samples");
}

/* Such as ", sampled 200 times", or nothing for a report that is exact. */
void print_sampling(FILE *stream, const json_t *report);

/* The longest waits for conditions and the like, which may well be idle. */
void print_idle_waits(FILE *stream, const json_t *report);

#endif
