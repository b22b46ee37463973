/* Reads a saved report. */
#ifndef SPK_COMMAND_LOAD_H
#define SPK_COMMAND_LOAD_H

#include <jansson.h>

/* "-" is standard input. Fails, naming the file and the cause, unless it is a whole report. */
json_t *load_report(const char *path);

#endif
