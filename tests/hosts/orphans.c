/* The tests themselves are guests of the machine that runs them. */
#include "cases.h"
#include "tasks.h"

static void *sleep_for_ever(void *ready)
{
    CHECK_EQUAL(write(*(int *)ready, "", 1), 1);
    pause();
    return NULL;
}

TEST(a_test_that_fails_leaves_no_stopped_child)
{
    int ends[2];
    char byte;

    CHECK_EQUAL(pipe(ends), 0);
    const pid_t failing_test = fork_checked();
    if (failing_test == 0) {
        const pid_t child = start_process(sleep_for_ever, &ends[1]);
        CHECK_EQUAL(read(ends[0], &byte, 1), 1);
        stop_process(child);
        _Exit(3);
    }
    CHECK_EQUAL(close(ends[1]), 0);
    CHECK_EQUAL(await_exit(failing_test), 3);
    CHECK_EQUAL(read(ends[0], &byte, 1), 0); /* the pipe ends when the stopped child does */
}
