/* Charges a lock's waiting to the stacks of those who held it, and of those who waited. */
#ifndef SPK_PROFILE_BLAME_H
#define SPK_PROFILE_BLAME_H

#include "locks.h"

void spk_blame_wait_begins(struct lock *lock, uint64_t now);

/* The time between the last release and a waiter's acquisition. */
void spk_blame_hand_over(struct lock *lock, uint64_t began, uint64_t now);

void spk_blame_waiter(struct lock *lock, const void *call_site, uint64_t waited, bool is_first);

/* `joined_at` is 0, or as for `releasing_late` in watching.h. */
void spk_blame_releasing(const volatile void *address, const void *call_site, struct taker taker,
                         uint64_t joined_at);

void spk_blame_after_fork(void);

#endif
