/* The names of functions, frames and locks, as text that cannot be mistaken for anything else. */
#ifndef SPK_COMMAND_NAMES_H
#define SPK_COMMAND_NAMES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* What a terminal needs. */
int columns_of(uint32_t character);
int width_of(const char *text);

/* Each of the following returns a string to be freed. */

char *demangled(const char *symbol);

/* Without control characters. So are all of the following. */
char *cleaned(const char *text);

/* Without its parameters. For want of a name, the module and offset or the address. */
char *function_name(const json_t *frame);

/* The file and line, or else the module and offset, or "" if function_name() has said it all. */
char *source_position(const json_t *frame);

/* The best that is known: its name, its variable, or its address. */
char *lock_name(const json_t *lock);

/* By the rules of C++ or of Rust. */
bool is_mangled(const char *symbol);

#endif
