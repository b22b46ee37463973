/* Tells by the names on a stack what a wait is for, where the futex is not one of glibc's locks. */
#ifndef SPK_COMMAND_RUNTIMES_H
#define SPK_COMMAND_RUNTIMES_H

#include "target.h"

/* Whether a word of the name begins with this. */
bool has_word(const char *name, const char *word);

/* Whether that is so for one of the innermost functions. */
bool is_within(struct target *target, const struct trace *trace, size_t frames, const char *word);

/* For code that calls futex() by itself. */
bool is_within_condition(struct target *target, const struct trace *trace);
bool is_within_lock(struct target *target, const struct trace *trace);

/*
 * Some runtimes queue a lock's waiters by themselves, and each then sleeps on something that is not
 * the lock. Returns the one name for all locks of that runtime, or NULL.
 */
const char *runtime_lock_name(struct target *target, const struct trace *trace, uint64_t futex);

/* Python builds events, queues and joins on its lock, so such a wait may be idle. */
bool is_within_python_lock(struct target *target, const struct trace *trace);

#endif
