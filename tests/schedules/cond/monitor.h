/*
 * The program under test is a monitor: a mutex, a condition variable, and a count of tokens that
 * waiters take. A wake-up is lost if a thread sleeps while there is a token for it.
 */
#ifndef SCHEDULES_MONITOR_H
#define SCHEDULES_MONITOR_H

#include <stdbool.h>

#define PLENTY 100U /* the tokens that come with a broadcast */

bool monitor_is_cond(unsigned offset);

/* For memory_inspect(). */
unsigned monitor_tokens(const void *object);
unsigned monitor_waiters(const void *object);

#endif
