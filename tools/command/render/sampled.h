/* What is particular to a report that was sampled from outside. */
#ifndef SPK_COMMAND_SAMPLED_H
#define SPK_COMMAND_SAMPLED_H

#include "fields.h"
#include "profile/format/output.h"

/* Of a report or a lock. Its counts of waits are lower bounds, and it has no percentiles. */
static inline bool is_sampled(const json_t *object)
{
    return json_object_get(object, "sampled") || json_object_get(object, "samples");
}

static inline uint64_t samples_in(const json_t *report)
{
    return number_in(json_object_get(report, "sampled"), "samples");
}

#define RUNNERS_WERE_MISSED                                                                        \
    "running threads' stacks are missing, since perf events are forbidden; use sudo or "           \
    "--stop-running"

/* The longest waits for conditions and the like, which may well be idle. */
void put_idle_waits(struct output *output, const json_t *report);

#endif
