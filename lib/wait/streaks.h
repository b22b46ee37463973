/*
 * Readers that may hold a lock already cannot be refused, and could pass a waiting writer for ever.
 * But they can be delayed. So once they have kept passing for a while, they pause now and then. All
 * processes have one clock, so all pause together, and the holds stop overlapping.
 */
#ifndef SPK_STREAKS_H
#define SPK_STREAKS_H

#include "os/copies.h"
#include "os/os.h"
#include "stamp.h"
#include "tuning.h"

struct pauses {
    uint64_t after; /* a streak of this length */
    uint64_t every;
    uint64_t length;
};

static inline struct streak *streak_of(const volatile void *lock)
{
    return &spk_common->streaks[hash_bits((uintptr_t)lock, STREAK_HASH_BITS)];
}

/* For a reader that is about to pass. Returns when its pause ends, or 0 if it need not make one.
 * Locks that share an entry go by the streak of the first. */
static inline uint64_t streak_pause(const volatile void *lock, struct pauses pauses)
{
    struct streak *streak = streak_of(lock);
    const uint64_t now = spk_os_now();
    const uint64_t gap = ticks_age(arch_load(&streak->latest), now);

    if (!arch_load_wide(&streak->lock) || gap > STREAK_ENDS_AFTER) {
        arch_store(&streak->began, ticks_at(now));
        arch_store_wide(&streak->lock, (uintptr_t)lock);
    }
    if (gap >= MILLISECOND && arch_load_wide(&streak->lock) == (uintptr_t)lock)
        arch_store(&streak->latest, ticks_at(now));
    if (ticks_age(arch_load(&streak->began), now) < pauses.after ||
        now % pauses.every >= pauses.length)
        return 0;
    return now - now % pauses.every + pauses.length;
}

static inline void streak_end(const volatile void *lock)
{
    if (arch_load_wide(&streak_of(lock)->lock) == (uintptr_t)lock)
        arch_store_wide(&streak_of(lock)->lock, 0);
}

#endif
