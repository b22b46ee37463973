/*
 * glibc's default lock lets readers pass a waiting writer, for ever if their holds overlap. A
 * reader must not be refused, since it may hold the lock already. But it can be delayed. So once a
 * writer has waited for a while, all readers pause together now and then, and the overlap ends.
 */
#ifndef SPK_PRELOAD_STARVING_WRITER_H
#define SPK_PRELOAD_STARVING_WRITER_H

#include "base/checkers.h"
#include "glibc/rwlock.h"
#include "limit.h"
#include "wait/wait.h"

#include <errno.h>

#define PASSING_INDEX_BITS 6

/* When readers began to pass a writer. Locks that collide go by the clock of the first. */
static struct passing {
    volatile uintptr_t lock;
    volatile uint32_t since; /* in milliseconds, which wrap */
} passings[1 << PASSING_INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(passings);

static inline struct passing *passing_of(const pthread_rwlock_t *lock)
{
    return &passings[hash_bits((uintptr_t)lock, PASSING_INDEX_BITS)];
}

static inline bool writer_is_starving(const pthread_rwlock_t *lock, uint64_t now)
{
    struct passing *passing = passing_of(lock);
    const uint32_t milliseconds = (uint32_t)(now / MILLISECOND);

    if (!arch_load_wide(&passing->lock)) {
        arch_store(&passing->since, milliseconds);
        arch_store_wide(&passing->lock, (uintptr_t)lock);
    }
    return (uint32_t)(milliseconds - arch_load(&passing->since)) * MILLISECOND >=
           max_u64(READERS_PAUSE_EVERY, setting(SETTING_FAIR_AFTER));
}

/* For a reader that is about to pass a writer. */
static inline void pause_for_writer(const pthread_rwlock_t *lock, struct limit limit)
{
    const int saved_errno = errno;
    const uint64_t now = spk_os_now();
    const uint64_t pause_ends = now - now % READERS_PAUSE_EVERY + READERS_PAUSE_FOR;

    if (writer_is_starving(lock, now) && now < pause_ends) {
        const uint64_t until = min_u64(pause_ends, spin_deadline(limit));
        while (glibc_rwlock_writer_awaits_readers(lock) && spk_os_now() < until)
            spk_os_sleep(SHORTEST_SLEEP);
    }
    errno = saved_errno;
}

static inline void note_writer_served(const pthread_rwlock_t *lock)
{
    if (arch_load_wide(&passing_of(lock)->lock) == (uintptr_t)lock)
        arch_store_wide(&passing_of(lock)->lock, 0);
}

#endif
