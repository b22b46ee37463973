/*
 * Keeps a condition's waiters in order. A signal goes to a spinner if there is one, so a waiter
 * must not spin while others sleep in glibc: it queues behind them. But glibc counts a sleeper
 * until it runs again, and waiters that queued behind those who are merely waking would never get
 * back to spinning. So signallers note when they have woken them all.
 *
 * The note is a hint that races can spoil, so it lets only so many waiters spin.
 */
#ifndef SPK_PRELOAD_COND_SLEEPERS_H
#define SPK_PRELOAD_COND_SLEEPERS_H

#include "arch.h"
#include "base/arithmetic.h"
#include "base/compiler.h"

#define SPINS_PER_NOTE 256

struct sleepers {
    volatile uintptr_t cond; /* or 0 */
    volatile uint32_t unsignalled;
    volatile uint32_t spins_left;
} LINE_ALIGNED;

/* `counted` is glibc's count, and not 0. */
static inline void sleepers_note_signal(struct sleepers *note, const void *cond, uint32_t counted,
                                        bool wakes_all)
{
    if (arch_load_wide(&note->cond) == (uintptr_t)cond)
        counted = (uint32_t)min_u64(counted, arch_load(&note->unsignalled));
    if (!counted)
        return;
    arch_store(&note->unsignalled, wakes_all ? 0 : counted - 1);
    arch_store(&note->spins_left, SPINS_PER_NOTE);
    arch_store_wide(&note->cond, (uintptr_t)cond);
}

static inline void sleepers_note_newcomer(struct sleepers *note, const void *cond)
{
    if (arch_load_wide(&note->cond) == (uintptr_t)cond)
        arch_store_wide(&note->cond, 0);
}

static inline bool sleepers_are_all_waking(struct sleepers *note, const void *cond)
{
    const uint32_t spins_left = arch_load(&note->spins_left);

    if (arch_load_wide(&note->cond) != (uintptr_t)cond || arch_load(&note->unsignalled) ||
        !spins_left)
        return false;
    arch_store(&note->spins_left, spins_left - 1);
    return true;
}

#endif
