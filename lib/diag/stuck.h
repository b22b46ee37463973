/* Says so when a lock is stuck. The lock is never stolen. */
#ifndef SPK_STUCK_H
#define SPK_STUCK_H

#include <stdbool.h>
#include <stdint.h>

/*
 * For a waiter that has waited for STUCK_AFTER and sees the lock held. Announces that once per
 * episode, which lasts until the lock changes hands. Never waits for stderr. Returns when to call
 * again. `holder` is the thread that the lock itself names, or 0.
 */
uint64_t spk_stuck_check(const volatile void *lock, uint64_t holder, uint64_t waited,
                         const void *call_site);

/* The calling thread now holds the lock; and whoever held it no longer does. errno is kept. */
void spk_stuck_note_holder(const volatile void *lock, const void *call_site);
void spk_stuck_forget_holder(const volatile void *lock);

/* Has the lock paths make those two calls, or no longer. One caller at a time. */
void spk_stuck_track_holders(bool wanted);

void spk_stuck_after_fork(void);

#endif
