/* The file in which `spinpark record` saves its report. */
#ifndef SPK_COMMAND_SAVE_H
#define SPK_COMMAND_SAVE_H

#include <jansson.h>
#include <stdbool.h>

struct output_file {
    const char *path;
    int stream;    /* a device, a pipe or a log, which is written in place; or else -1 */
    int directory; /* held open, so that the program cannot lead the path elsewhere */
    const char *name;
};

/* Fails if the report could not be saved there. Changes no file. */
struct output_file prepare_output(const char *path);

/* Replaces the file atomically, or explains why not and leaves it as it was. */
bool save_report(const struct output_file *output, const json_t *report);

#endif
