/* Stands in for the verbs whose libraries the build did not find, and says which those are. */
#include "verbs.h"

#include "common.h"

#define LACKS "this spinpark cannot %s, because it was built without %s"

#ifdef RECORD_LACKS

int record(const char *invoked_as, char **arguments)
{
    (void)invoked_as;
    fail(LACKS, arguments[0], RECORD_LACKS);
}

void show_top(char **arguments)
{
    (void)arguments;
    fail(LACKS, "show a recording", RECORD_LACKS);
}

#endif

#ifdef OUTSIDE_LACKS

void show_why(char **arguments)
{
    (void)arguments;
    fail(LACKS, "look into a process", OUTSIDE_LACKS);
}

#endif

#ifdef REPORT_LACKS

void show_report(char **arguments)
{
    (void)arguments;
    fail(LACKS, "show a report", REPORT_LACKS);
}

void show_diff(char **arguments)
{
    (void)arguments;
    fail(LACKS, "compare reports", REPORT_LACKS);
}

#endif
