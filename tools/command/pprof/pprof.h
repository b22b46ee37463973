/* A report as a gzipped profile for `go tool pprof`, in the shape of Go's mutex profile. */
#ifndef SPK_COMMAND_PPROF_H
#define SPK_COMMAND_PPROF_H

#include "../render/fields.h"

/* Writes to standard output, and closes it. */
void print_pprof(const json_t *report, enum role role);

#endif
