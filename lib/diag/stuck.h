/* Says so when a lock is stuck. The lock is never stolen. */
#ifndef SPK_STUCK_H
#define SPK_STUCK_H

#include "report_interface.h"
#include "sign.h"

/* One wait, from when it first sleeps. It begins zeroed, on the waiter's stack. */
struct stuck_watch {
    volatile struct wait_sign sign;
    uint64_t counted; /* the part of the wait during which the process is known to have run */
    uint64_t checked_at;
    uint64_t due;
    uint32_t episodes_ended;
};

/* Puts up the sign for `spinpark why`, unless it is up. */
void spk_stuck_begin(struct stuck_watch *watch, const volatile void *lock, enum lock_kind kind,
                     const void *call_site, uint64_t began, bool has_deadline);

/*
 * For a waiter that sees the lock held. After STUCK_AFTER it announces that, once per episode,
 * which lasts until the lock changes hands. Never waits for stderr. Returns when to call again.
 * `holder` is the thread that the lock itself names, or 0.
 */
uint64_t spk_stuck_check(struct stuck_watch *watch, uint64_t holder, uint64_t now);

static inline void stuck_end(struct stuck_watch *watch)
{
    watch->sign.seal = 0;
}

/* The calling thread now holds the lock; and whoever held it no longer does. errno is kept. */
void spk_stuck_note_holder(const volatile void *lock, const void *call_site);
void spk_stuck_forget_holder(const volatile void *lock);

/* Has the lock paths make those two calls, or no longer. One caller at a time. */
void spk_stuck_track_holders(bool wanted);

void spk_stuck_after_fork(void);

#endif
