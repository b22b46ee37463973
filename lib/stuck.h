/* Says so when a lock is stuck. The lock is never stolen. */
#ifndef SPK_STUCK_H
#define SPK_STUCK_H

#include <stdbool.h>
#include <stdint.h>

/* Each waiter calls these once: when it has waited too long, and when that wait ends. */
void spk_stuck_begin(const volatile void *lock, uint64_t waited, const void *call_site);
void spk_stuck_end(const volatile void *lock, bool acquired);

/* The calling thread now holds the lock; and whoever held it no longer does. errno is kept. */
void spk_stuck_note_holder(const volatile void *lock);
void spk_stuck_forget_holder(const volatile void *lock);

#endif
