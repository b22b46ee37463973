/*
 * Watches make a plain-store release safe. That release reads the word, sees no mark, and stores
 * "free"; a mark that lands between the two is wiped unseen. So whoever sets the mark also posts a
 * watch outside the lock, where the releaser can still look once the lock is no longer its own:
 *
 *     releaser                        waiter
 *     load word: no mark              mark word
 *     store word: free                post watch
 *     compiler barrier       <---->   spk_watch_secure(): a fence on every thread
 *     load watch: wake if posted      sleep if the word is still marked
 *
 * The releaser sees the watch, or the waiter sees the store. That fence interrupts every CPU, and
 * the race that it closes lasts only while one store sits in a store buffer, so a waiter issues it
 * only if a first, timed sleep expires.
 */
#ifndef SPK_WATCH_H
#define SPK_WATCH_H

#include "release_flags.h"

/* May also be true because of another lock. */
static inline bool watch_is_posted(const volatile void *lock)
{
    return arch_load(detour_cell(lock)) >= DETOUR_WATCHES;
}

/* Whether a release has ever been allowed to be plain. If not, nobody needs to watch. */
bool spk_watch_is_needed(void);

/*
 * A watch normally stays until the lock's holder clears it, so a watcher that vanishes leaves
 * nothing behind. If other locks with the same hash have all the places, this returns true: the
 * caller is a guest, and must call spk_watch_leave() once awake.
 */
bool spk_watch_post(const volatile void *lock);
void spk_watch_leave(const volatile void *lock);

/* Returns false if the fence is refused; the caller must then keep its sleeps timed. */
bool spk_watch_secure(void);

/* For the lock's holder, before it releases. If this returns true, it must wake a sleeper after. */
bool spk_watch_clear(const volatile void *lock);

/* Turns plain releases on, if the system has the fence, or off. Not for the lock paths. */
void spk_watch_allow_plain_release(bool allowed);

void spk_watch_after_fork(void);

#endif
