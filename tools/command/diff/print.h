/* The changes as a table, and a lock that got worse as a sentence. */
#ifndef SPK_COMMAND_DIFF_PRINT_H
#define SPK_COMMAND_DIFF_PRINT_H

#include "changes.h"

void print_changes(FILE *stream, const struct changes *changes, size_t most_locks);

/* It speaks of the number of waits if `is_in_number`, and otherwise of their time. */
void print_growth(FILE *stream, const struct changes *changes, const struct lock_change *lock,
                  bool is_in_number);

#endif
