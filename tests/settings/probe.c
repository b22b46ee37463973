/*
 * A program for start.sh to start. It uses only the lock, so that a static link has no other reason
 * to take the library's start-up code.
 *
 *     probe                       locks, and waits once in vain
 *     probe fork                  then forks a child that only exits
 *     probe is-set-id             succeeds if it is
 */
#include "spinpark.h"
#include "tasks.h"

#include <string.h>

static spinpark_t lock = SPINPARK_INIT;

__attribute__((constructor)) static void announce_constructor(void)
{
    if (getenv("PROBE_ORDER"))
        fputs("constructor\n", stderr);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "is-set-id") == 0)
        return getegid() == getgid();

    spinpark_lock(&lock);
    CHECK_EQUAL(spinpark_lock_for(&lock, 30000000), ETIMEDOUT);
    spinpark_unlock(&lock);
    if (argc > 1 && strcmp(argv[1], "fork") == 0) {
        const pid_t child = fork_checked();
        if (child == 0)
            return 0;
        join_process(child);
    }
    puts("done");
    return 0;
}
