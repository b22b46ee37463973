/* Where the contention report hooks into the slow path. The lock knows nothing else of it. */
#ifndef SPK_OBSERVER_H
#define SPK_OBSERVER_H

#include <stdbool.h>
#include <stdint.h>

/* One wait. It lives on the waiter's stack, and the waiter can vanish at any instruction. */
struct observation {
    const volatile void *lock;
    const void *call_site;
};

/* Before waiting, while the lock is another thread's: the cheap place to do work. */
static inline void observer_wait_begins(struct observation *observation, const volatile void *lock,
                                        const void *call_site)
{
    observation->lock = lock;
    observation->call_site = call_site;
}

/* After waiting. If `acquired`, the lock is held, so time spent here delays everyone. */
static inline void observer_wait_ends(struct observation *observation, bool acquired,
                                      uint64_t waited, unsigned parks, uint64_t budget)
{
    (void)observation, (void)acquired, (void)waited, (void)parks, (void)budget;
}

/* The lock at this address is being initialised or destroyed. */
static inline void observer_lock_gone(const volatile void *lock)
{
    (void)lock;
}

#endif
