/* All that a protocol knows of the diagnostics. Everything here is safe in the lock paths. */
#ifndef SPK_DIAG_H
#define SPK_DIAG_H

#include "counters.h"
#include "observer.h"
#include "owners.h"
#include "stuck.h"
#include "wait/slow_path.h"

/* A waiter's attempt on a lock, which is counted if it wins. */
struct win {
    struct counter_shard *shard;
    enum counter counter;
};

/* Also fetches what the holder will read, in case the waiter has moved to another CPU. */
static inline struct win diag_prepare_win(bool has_parked)
{
    const struct win win = {claim_counter_shard(),
                            has_parked ? COUNT_PARKED_WINS : COUNT_SPIN_WINS};
    (void)arch_load(&spk_slow_path);
    (void)observer();
    return win;
}

static inline void diag_settle_win(struct win win, bool won)
{
    count_win(win.shard, win.counter, won);
}

static inline void diag_acquired(const volatile void *lock, const void *call_site)
{
    if (arch_load(&spk_slow_path) & SLOW_FOR_OWNERS)
        spk_owner_acquired(lock, call_site);
}

static ALWAYS_INLINE void diag_releasing(const volatile void *lock)
{
    observer_releasing(lock);
    if (arch_load(&spk_slow_path) & SLOW_FOR_OWNERS)
        spk_owner_releasing(lock);
}

/* Whether a protocol that orders memory by fences must call spk_checkers_*(), which see none. */
static inline bool diag_has_checkers(void)
{
    return IS_INSTRUMENTED || (arch_load(&spk_slow_path) & SLOW_SANITIZER);
}

/* The lock at this address is being initialised or destroyed. */
static inline void diag_forget(const volatile void *lock)
{
    spk_owner_forget(lock);
    observer_lock_gone(lock);
}

#endif
