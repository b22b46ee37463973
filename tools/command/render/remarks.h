/* What follows the table's rows: what was missed, and what to do about the worst lock. */
#ifndef SPK_COMMAND_REMARKS_H
#define SPK_COMMAND_REMARKS_H

#include <jansson.h>
#include <stdio.h>

void print_remarks(FILE *stream, const json_t *report);

#endif
