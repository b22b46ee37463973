/* Turns a finished recording into a saved report, which no slow debug information can lose. */
#ifndef SPK_COMMAND_CONCLUDE_H
#define SPK_COMMAND_CONCLUDE_H

#include "collect.h"
#include "save.h"

/*
 * Saves the report without names, and returns it with them. An interrupt meanwhile keeps those that
 * are known by then. The interrupts must be blocked, and are left to another thread until that sets
 * `owns_interrupts`. The recording must be a checked copy, and must never be freed.
 */
json_t *name_recording(const struct recording *recording, const struct run *run,
                       const struct output_file *output, const bool *owns_interrupts);

#endif
