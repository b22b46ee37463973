/*
 * Read sections of liburcu's bulletproof flavour, for threads that may be anywhere: in malloc, in a
 * signal handler, or between a program's fork handlers.
 *
 * A thread's first section registers it, under liburcu's mutexes. Where that could block or
 * allocate, or where the program has readers and fork hooks of its own to disturb, the thread goes
 * without a section. That is safe only because the registry never unlinks a node.
 */
#ifndef SPK_REPORT_READERS_H
#define SPK_REPORT_READERS_H

#include <stdbool.h>

void spk_readers_start(void);

/* Pass what the first returns to the second, and do not sleep in between. Both keep errno. */
bool spk_read_begin(void);
void spk_read_end(bool in_section);

/* For one forking thread at a time. */
void spk_readers_before_fork(void);
void spk_readers_after_fork(bool in_child);

#endif
