/* Makes a report, in the format of a recording's, of what sampling has seen. */
#ifndef SPK_COMMAND_SAMPLED_REPORT_H
#define SPK_COMMAND_SAMPLED_REPORT_H

#include "tally.h"

json_t *report_tally(const struct tally *tally, struct target *target, const char *program,
                     pid_t process, uint64_t elapsed);

#endif
