/* The waits in progress. A thread mostly finds the same record, whose lines stay in its cache. */
#ifndef SPK_PROFILE_WAITS_H
#define SPK_PROFILE_WAITS_H

#include "locks.h"

/* A wait that finds no room is counted only when it ends. */
void spk_wait_enter(const struct observation *observation, const struct lock *lock);

/* The calling thread's record of this wait, or NULL. */
struct wait_record *spk_wait_find(const struct observation *observation);

void spk_wait_leave(const struct observation *observation);

/* Around a wait for a condition. */
void spk_sleep_enter(uintptr_t mutex, const void *call_site, const uint64_t *began);
void spk_sleep_leave(void);

#endif
