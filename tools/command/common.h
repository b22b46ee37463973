/* What every verb shares: failing, the help, options and memory. */
#ifndef SPK_COMMAND_COMMON_H
#define SPK_COMMAND_COMMON_H

#include "base/text.h"

#include <getopt.h>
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

/* As getopt_long(), with the verb first. It deals with errors, and with 'h' for the help. */
int next_option(char **arguments, const char *letters, const struct option *options);

/* What follows the options, as `what` describes it. */
const char *only_operand(char **arguments, const char *what);

/* The value of --top. */
size_t rows_from(const char *text);

/* These fail rather than return NULL. Only what `top` repeats is ever freed. */
char *formatted(const char *format, ...) PRINTF_LIKE(1, 2);
void *allocate(size_t count, size_t size); /* zeroed */

/* Adds an element to an array that began as NULL, and grows only by this. */
#define APPEND(array, count, element)                                                              \
    ((array) = with_room(array, count, sizeof(__typeof__(*(array)))),                              \
     (array)[(count)++] = (element))
void *with_room(void *array, size_t count, size_t size);

/* A stream that writes a string, which is complete once the stream is closed. */
FILE *open_text(char **text, size_t *length);
void close_text(FILE *stream);

void set_variable(const char *name, const char *value);

#endif
