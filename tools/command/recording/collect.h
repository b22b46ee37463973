/* Makes the report of a recording. */
#ifndef SPK_COMMAND_COLLECT_H
#define SPK_COMMAND_COLLECT_H

#include "namer.h"

struct run {
    const char *program; /* NULL for the first that joined */
    long process;
    uint64_t elapsed;
};

/* The recording must be a checked copy. */
json_t *collect_report(const struct recording *recording, const struct run *run,
                       struct namer *namer);

#endif
