/* A report as folded stacks, the usual input of flame graphs. Each starts with its lock. */
#ifndef SPK_COMMAND_FOLDED_H
#define SPK_COMMAND_FOLDED_H

#include "fields.h"

#define FOLD ';'

struct folded {
    char *frames; /* outermost first, with FOLD between them and nowhere else */
    uint64_t wait;
};

/* Sorted frame by frame, with no two alike. */
struct folded *fold_stacks(const json_t *report, enum role role, size_t *count);
void free_folded(struct folded *lines, size_t count);

void print_folded(FILE *stream, const json_t *report, enum role role);

#endif
