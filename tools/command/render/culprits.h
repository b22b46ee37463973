/* Groups a lock's stacks by the first frame that is no mere wrapper of the lock. */
#ifndef SPK_COMMAND_CULPRITS_H
#define SPK_COMMAND_CULPRITS_H

#include "fields.h"

/* The position of the first frame that is no wrapper of this lock, or else of the last. */
size_t first_telling_frame(const json_t *lock, const json_t *stack);

/*
 * A new array, worst first, of objects with a group's "wait_ns", its heaviest "stack", and the
 * position of the "frame" there that the group has in common.
 */
json_t *find_culprits(const json_t *lock, enum role role);

/* The frame that a group has in common, or NULL if its holder was not seen. */
const json_t *culprit_frame(const json_t *culprit);

/* All of a group's holds together. `call` becomes the one in which it slept, or "". */
struct holds holds_of(const json_t *culprit, const char **call);

/* What a lock is called in every run: never its address. To be freed. */
char *lock_key(const json_t *lock, bool has_position);

#endif
