/*
 * The exact figures of each pair of lock and call site. They start in one record that all threads
 * update atomically. A busy lock gets a record for each CPU, which that lock itself guards, so that
 * counting a wait takes a few plain stores to cache lines that stay where they are.
 */
#ifndef SPK_PROFILE_SITES_H
#define SPK_PROFILE_SITES_H

#include "locks.h"

/* Returns whether it was the record's first wait. */
bool spk_site_count(struct lock *lock, const void *call_site, const struct wait *wait);

#endif
