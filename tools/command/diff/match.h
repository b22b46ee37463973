/* Finds which rows of two reports stand for the same lock. */
#ifndef SPK_COMMAND_MATCH_H
#define SPK_COMMAND_MATCH_H

#include <jansson.h>
#include <stdbool.h>

enum side {
    OLD,
    NEW,
    SIDES
};

/* A lock, or a family of locks. */
struct match {
    json_t *rows[SIDES]; /* arrays, worst first, of which one may be empty */
    bool is_sure; /* both reports have the same name or origin for it, in the same function */
};

/* Every row of either report is in one match. */
struct match *match_locks(json_t *const reports[SIDES], size_t *count);

#endif
