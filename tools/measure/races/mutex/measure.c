/*
 * Runs a command, and writes its seconds of wall time and of CPU time to a file:
 *
 *     measure FILE SERVER COMMAND...
 *
 * SERVER is a process whose CPU time counts in place of the command's, or 0.
 */
#include "timing.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_ALLOWED 120

static uint64_t nanoseconds(struct timeval time)
{
    return MS(1000) * (uint64_t)time.tv_sec + US(time.tv_usec);
}

static uint64_t cpu_time(pid_t server)
{
    struct rusage usage;
    clockid_t clock;

    if (server) {
        CHECK_EQUAL(clock_getcpuclockid(server, &clock), 0);
        return clock_ns(clock);
    }
    CHECK_EQUAL(getrusage(RUSAGE_CHILDREN, &usage), 0);
    return nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
}

/* Returns the status as a shell gives it. */
static int execute(char **command)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        alarm(SECONDS_ALLOWED);
        execvp(*command, command);
        perror(*command);
        _Exit(127);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    const pid_t server = (pid_t)strtol(argv[2], NULL, 10);
    const uint64_t cpu_before = cpu_time(server);
    const uint64_t start = now_ns();
    const int status = execute(argv + 3);
    const uint64_t wall = now_ns() - start;
    const uint64_t cpu = cpu_time(server) - cpu_before;

    FILE *file = fopen(argv[1], "w");
    CHECK(file);
    fprintf(file, "%.6f %.6f\n", (double)wall / 1e9, (double)cpu / 1e9);
    CHECK_EQUAL(fclose(file), 0);
    return status;
}
