/* The test program's own circumstances: how it was started, and what it prints. */
#ifndef TESTS_PROGRAM_H
#define TESTS_PROGRAM_H

#include <stdbool.h>

/* Whether this process came from restart(). */
bool is_restarted(void);

/* Executes this program afresh, to run the same case in whatever the caller has set up. */
__attribute__((noreturn)) void restart(const char *test_case);

/* The path of a file that the build made for the tests. Skips if it could not. */
const char *fixture(const char *variable);

/* Diverts stderr, that of children too, until end_capture(). Both may be repeated. */
void capture_stderr(void);
bool stderr_contains(const char *text);
void end_capture(void);

#endif
