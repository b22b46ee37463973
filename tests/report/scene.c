#include "scene.h"

#include <fcntl.h>
#include <stdarg.h>

/* A janitor removes the directory once this process and its children are gone, however they go. */
static void remove_afterwards(const char *directory)
{
    int ends[2];
    char byte;

    CHECK_EQUAL(pipe2(ends, O_CLOEXEC), 0);
    if (fork_checked() == 0) {
        (void)close(ends[1]);
        if (read(ends[0], &byte, 1) == 0)
            execlp("rm", "rm", "-rf", directory, (char *)NULL);
        _Exit(1);
    }
    (void)close(ends[0]);
}

void begin_scene(void)
{
    char directory[] = "/tmp/spinpark-report-XXXXXX";

    CHECK(mkdtemp(directory));
    remove_afterwards(directory);
    CHECK_EQUAL(chdir(directory), 0);
    set("REPORT", "default");
}

void stage_wait(spinpark_t *lock, int (*caller)(spinpark_t *), uint64_t length)
{
    take(lock);
    struct waiter *waiter = start_waiter_with(caller, lock, IN_THREAD);
    AWAIT(parks_of(waiter) > 0);
    if (length)
        sleep_ns(length);
    hand_over(lock, waiter);
}

OWN_FRAME void stage_timeout(spinpark_t *lock)
{
    take(lock);
    CHECK_EQUAL(spinpark_lock_for(lock, 0), ETIMEDOUT);
    release(lock);
}

static bool succeeds(char *const *arguments)
{
    const pid_t child = fork_checked();
    if (child == 0) {
        execvp(arguments[0], arguments);
        _Exit(127);
    }
    const int status = await_exit(child);
    CHECK(status != 127 && "the command exists");
    return status == 0;
}

bool shell(const char *format, ...)
{
    char command[1024];
    va_list arguments;

    va_start(arguments, format);
    CHECK(vsnprintf(command, sizeof command, format, arguments) < (int)sizeof command);
    va_end(arguments);
    return succeeds((char *[]){"sh", "-c", command, NULL});
}

bool is_true_of(const char *file, const char *format, ...)
{
    char filter[1024];
    va_list arguments;

    va_start(arguments, format);
    CHECK(vsnprintf(filter, sizeof filter, format, arguments) < (int)sizeof filter);
    va_end(arguments);
    /* Comparing the output, because jq -e succeeds on an empty file. */
    return succeeds(
        (char *[]){"sh", "-c", "[ \"$(jq \"$0\" \"$1\")\" = true ]", filter, (char *)file, NULL});
}

void expect_agreement(void)
{
    const spinpark_stats_t stats = counters();

    EXPECT("[%llu, %llu, %llu, %llu] as $stats"
           " | def counts: [.contended, .spin_wins, .parks, .timeouts];"
           " def sum: map(counts) | transpose | map(add);"
           " (.totals | counts) == $stats and (.locks | sum) == $stats"
           " and ([.locks[].sites[]] | sum) == $stats"
           " and all(.locks[]; ([.histogram[].waits] | add) == .contended + .timeouts)",
           (unsigned long long)stats.contended, (unsigned long long)stats.spin_wins,
           (unsigned long long)stats.parks, (unsigned long long)stats.timeouts);
}

void divert_errors(void)
{
    static int original = -1;
    const int next = original < 0 ? open("errors", O_WRONLY | O_CREAT | O_TRUNC, 0666) : original;

    original = original < 0 ? dup(STDERR_FILENO) : -1;
    CHECK_EQUAL(dup2(next, STDERR_FILENO), STDERR_FILENO);
    CHECK_EQUAL(close(next), 0);
}
