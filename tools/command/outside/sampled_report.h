/* Makes a report, in the format of a recording's, of what sampling has seen. */
#ifndef SPK_COMMAND_SAMPLED_REPORT_H
#define SPK_COMMAND_SAMPLED_REPORT_H

#include "watched.h"

struct sampling {
    const struct tally *tally;
    struct watch_list threads;
    struct target *target;
    const char *program;
    pid_t process;
    uint64_t sampled_at; /* last */
};

json_t *report_sampling(const struct sampling *sampling);

#endif
