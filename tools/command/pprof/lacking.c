/* Stands in for pprof.c where the build did not find its libraries. */
#include "pprof.h"

#include "../common.h"

void print_pprof(const json_t *report, enum role role)
{
    (void)report;
    (void)role;
    fail("this spinpark cannot write for pprof, because it was built without protobuf-c or zlib");
}
