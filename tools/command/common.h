/* What every verb shares: failing, the help, and strings. */
#ifndef SPK_COMMAND_COMMON_H
#define SPK_COMMAND_COMMON_H

#include "base/text.h"

#include <stdio.h>

/* As env(1) has them, so that they are unlikely to be the program's own. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127
};

__attribute__((noreturn)) void fail(const char *format, ...) PRINTF_LIKE(1, 2);
__attribute__((noreturn)) void fail_usage(const char *problem, const char *argument);

/* Exits, and fails if the output could not be written. */
__attribute__((noreturn)) void finish(int status);

void print_help(FILE *stream);
__attribute__((noreturn)) void show_help(void);

/* The command's strings are never freed: it soon exits or is replaced. */
char *formatted(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
