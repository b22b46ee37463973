/* A report as a table for people. Names are never cut, so a line may be wide. */
#ifndef SPK_COMMAND_TABLE_H
#define SPK_COMMAND_TABLE_H

#include "fields.h"

struct table_style {
    bool shows[ROLES];
    size_t locks;   /* the most that are listed */
    size_t stacks;  /* for each lock and role */
    size_t callers; /* for each stack */
    bool is_live;   /* the recording goes on, so there are no closing remarks */
};

#define FULL_TABLE ((struct table_style){{true, true}, .locks = 10, .stacks = 3, .callers = 2})

void print_table(FILE *stream, const json_t *report, struct table_style style);

#endif
