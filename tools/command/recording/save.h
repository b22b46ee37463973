/* The file in which `spinpark record` saves its report. */
#ifndef SPK_COMMAND_SAVE_H
#define SPK_COMMAND_SAVE_H

#include "profile/format/save.h"

#include <jansson.h>

struct output_file {
    const char *path;
    struct save_place place;
};

/* Fails if the report could not be saved there. Changes no file. */
struct output_file prepare_output(const char *path);

/* Replaces the file atomically, or explains why not and leaves it as it was. */
bool save_report(const struct output_file *output, const json_t *report);

/* For a version that save_report() will replace. It is silent, and leaves a stream alone. */
void save_early(const struct output_file *output, const json_t *report);

#endif
