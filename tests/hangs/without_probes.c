/* without_probes COMMAND...: runs it with perf events forbidden, as they are in a container. */
#include "sandbox.h"

#include <errno.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    sandbox(SYS_perf_event_open, SANDBOX_FAIL(EPERM), SANDBOX_ALLOW);
    execvp(argv[1], argv + 1);
    return EXIT_FAILURE;
}
