/* Charges a live lock's waiting to the stacks of those who held it, and of those who waited. */
#ifndef SPK_PROFILE_BLAME_H
#define SPK_PROFILE_BLAME_H

#include "sites.h"

extern INTERNAL struct awaited spk_awaited;

/* From now on, this process's releases answer to waiters in the recording's other processes. */
void spk_blame_start(void);

void spk_blame_wait_begins(const struct observation *observation);
void spk_blame_wait_ends(const struct observation *observation, const struct wait *wait);
void spk_blame_releasing(const volatile void *address, const void *call_site, struct taker taker);

/* The lock has been withdrawn. */
void spk_blame_forget(struct lock *lock);

/* The waiters are in the parent. */
void spk_blame_after_fork(void);

#endif
