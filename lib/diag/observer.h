/* Where the contention report hooks into the slow path. The lock knows nothing else of it. */
#ifndef SPK_OBSERVER_H
#define SPK_OBSERVER_H

#include "arch.h"
#include "base/compiler.h"
#include "report_interface.h"
#include "wait/slow_path.h"

/* A source whose locks are of another kind defines this before it includes anything. */
#ifndef OBSERVED_KIND
#define OBSERVED_KIND KIND_SPINPARK
#endif

/* The module's interface once it records, and until then 0. */
extern INTERNAL volatile uintptr_t spk_observer;

/* Makes the report follow its settings. Call it at load and whenever they change. */
void spk_observer_start(void);

/* Behind the hooks below, once the module records. */
void spk_observer_wait_begins(struct observation *observation, const volatile void *lock,
                              enum lock_kind kind, const void *call_site);
void spk_observer_releasing(const volatile void *lock, const void *call_site);

static inline const struct report_interface *observer(void)
{
    return (const struct report_interface *)arch_load_wide(&spk_observer);
}

/* Before waiting, while the lock is another thread's: the cheap place to do work. */
static inline void observer_wait_begins(struct observation *observation, const volatile void *lock,
                                        const void *call_site)
{
    observation->site = NULL;
    if (UNLIKELY(observer()))
        spk_observer_wait_begins(observation, lock, OBSERVED_KIND, call_site);
}

/* After waiting. If `acquired`, the lock is held, so time spent here delays everyone. */
static inline void observer_wait_ends(struct observation *observation, bool acquired,
                                      uint64_t waited, unsigned parks, uint64_t budget)
{
    if (UNLIKELY(observation->site))
        observer()->wait_ends(observation, acquired, waited, parks, budget);
}

/* While the lock is still held. Always inlined, so that the stack starts at the caller's caller. */
static ALWAYS_INLINE void observer_releasing(const volatile void *lock)
{
    if (UNLIKELY(observer()))
        spk_observer_releasing(lock, CALL_SITE());
}

/* The lock at this address is being initialised or destroyed. */
static inline void observer_lock_gone(const volatile void *lock)
{
    const struct report_interface *report = observer();
    if (UNLIKELY(report))
        report->lock_gone(lock);
}

/* In an exported function that has initialised a lock, which is then known by its caller. */
static ALWAYS_INLINE void observer_lock_made(const volatile void *lock, bool is_shared)
{
    const struct report_interface *report = observer();
    if (UNLIKELY(report) && report->lock_made(lock, is_shared, CALL_SITE()))
        spk_slow_path_set(SLOW_RECORDING_SHARED, true);
}

#endif
