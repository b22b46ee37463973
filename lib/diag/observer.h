/* Where the contention report hooks into the slow path. The lock knows nothing else of it. */
#ifndef SPK_OBSERVER_H
#define SPK_OBSERVER_H

#include "arch.h"
#include "base/compiler.h"
#include "report_interface.h"

/* The module's interface once it records, and until then 0. */
extern INTERNAL volatile uintptr_t spk_observer;

/* Makes the report follow its settings. Call it at load and whenever they change. */
void spk_observer_start(void);

/* One wait. It lives on the waiter's stack, and the waiter can vanish at any instruction. */
struct observation {
    struct tally *tally; /* NULL if nobody is watching */
};

static inline const struct report_interface *observer(void)
{
    return (const struct report_interface *)arch_load_wide(&spk_observer);
}

/* Before waiting, while the lock is another thread's: the cheap place to do work. */
static inline void observer_wait_begins(struct observation *observation, const volatile void *lock,
                                        const void *call_site)
{
    const struct report_interface *report = observer();
    observation->tally = LIKELY(!report) ? NULL : report->wait_begins(lock, call_site);
}

/* After waiting. If `acquired`, the lock is held, so time spent here delays everyone. */
static inline void observer_wait_ends(struct observation *observation, bool acquired,
                                      uint64_t waited, unsigned parks, uint64_t budget)
{
    if (!LIKELY(!observation->tally))
        observer()->wait_ends(observation->tally, acquired, waited, parks, budget);
}

/* The lock at this address is being initialised or destroyed. */
static inline void observer_lock_gone(const volatile void *lock)
{
    const struct report_interface *report = observer();
    if (!LIKELY(!report))
        report->lock_gone(lock);
}

#endif
