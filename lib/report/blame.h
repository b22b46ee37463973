/* Charges a live lock's waiting to the stacks of those who held it, and of those who waited. */
#ifndef SPK_REPORT_BLAME_H
#define SPK_REPORT_BLAME_H

#include "sites.h"

/* For each hash of a lock's address, how many waits a release there has to answer for. */
extern INTERNAL uint32_t spk_awaited[1 << AWAITED_BITS];

void spk_blame_wait_begins(struct observation *observation);
void spk_blame_wait_ends(const struct observation *observation, const struct wait *wait);
void spk_blame_releasing(const volatile void *address, const void *call_site, const void *taken_at);

/* The lock has been withdrawn. */
void spk_blame_write_off(struct lock *lock);

/* The waiters are in the parent. */
void spk_blame_after_fork(void);

#endif
