/*
 * glibc's default lock lets readers pass a waiting writer, for ever if their holds overlap. They
 * may not be kept out, since one may hold the lock already. But they may be slow. So once a writer
 * has waited for a while, readers pause now and then, all at once, and the holds come to an end.
 */
#ifndef SPK_PRELOAD_STARVING_WRITER_H
#define SPK_PRELOAD_STARVING_WRITER_H

#include "glibc/rwlock.h"
#include "limit.h"
#include "wait/handoffs.h"

#include <errno.h>

static inline bool writer_awaits_readers(const pthread_rwlock_t *lock)
{
    return (glibc_rwlock_word(lock) & (GLIBC_HAS_WRITER | GLIBC_WRITE_PHASE)) == GLIBC_HAS_WRITER;
}

/* For a reader that is about to pass a writer. The first to do so starts the clock. */
static inline void pause_for_writer(const pthread_rwlock_t *lock, struct limit limit)
{
    const int saved_errno = errno;
    const uint64_t now = spk_os_now();

    if (!handoff_is_pending(lock)) {
        handoff_begin(lock);
    } else if (now % READERS_PAUSE_EVERY < READERS_PAUSE_FOR &&
               handoff_age(lock, now) >=
                   max_u64(READERS_PAUSE_EVERY, setting(SETTING_FAIR_AFTER))) {
        const uint64_t until =
            min_u64(now - now % READERS_PAUSE_EVERY + READERS_PAUSE_FOR, spin_deadline(limit));
        while (writer_awaits_readers(lock) && spk_os_now() < until)
            spk_os_sleep(SHORTEST_SLEEP);
    }
    errno = saved_errno;
}

static inline void note_writer_served(const pthread_rwlock_t *lock)
{
    handoff_end(lock);
}

#endif
