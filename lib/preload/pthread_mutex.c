/*
 * glibc's plain mutexes on the same algorithm, in place. The protocol is glibc's, so any call may
 * go to either side. Most other kinds get a spin in front of glibc's calls (other_mutexes.c).
 */
#define OBSERVED_KIND KIND_REPLACED_MUTEX
#define REPLACED_KIND REPLACE_MUTEX

#include "mutexes.h"

#include "sync/word/glibc_mutex.h"

#include "base/own_mutex.h"
#include "own_id.h"
#include "replacing.h"
#include "sync/mutex.h"

#include <sys/single_threaded.h>

/* ---- Whose mutex it is ---- */

/* A thread finds its id at its first replaced mutex, and may take the fast paths from then on. */
static ALWAYS_INLINE bool is_known_to_be_ours(const pthread_mutex_t *mutex)
{
    return LIKELY(glibc_mutex_is_plain(mutex)) && knows_own_id();
}

/* Whether it is of a kind that spinpark either runs or spins in front of. */
static ALWAYS_INLINE bool is_replaced_kind(const pthread_mutex_t *mutex)
{
    return !glibc_mutex_is_special(mutex) && glibc_mutex_kind(mutex) != OWN_MUTEX_KIND;
}

static ALWAYS_INLINE bool is_ours(const pthread_mutex_t *mutex)
{
    if (!is_replaced_kind(mutex) || !replaces(REPLACE_MUTEX))
        return false;
    find_own_id();
    return true;
}

/* Another library may wrap them, and keep other books. */
const char *spk_mutexes_start(void)
{
    return glibc_mutex_objection(NEXT(pthread_mutex_lock), NEXT(pthread_mutex_unlock),
                                 (uint32_t)spk_os_thread_id());
}

/* ---- glibc's bookkeeping, which its condition variables and debuggers rely on ---- */

static ALWAYS_INLINE word_t *word_of(pthread_mutex_t *mutex)
{
    return glibc_mutex_futex(mutex);
}

static ALWAYS_INLINE int own_if_taken(pthread_mutex_t *mutex, int result)
{
    if (LIKELY(result == 0))
        glibc_mutex_own(mutex, own_id());
    return result;
}

/* Like glibc, a process with one thread uses no atomic. */
static ALWAYS_INLINE bool change_alone(pthread_mutex_t *mutex, uint32_t from, uint32_t to)
{
    if (!__libc_single_threaded || arch_load(word_of(mutex)) != from)
        return false;
    arch_store_release(word_of(mutex), to);
    return true;
}

/* ---- Locking. What is rare is out of line, so the rest needs no stack. ---- */

/* A wait that gives up before its deadline is one that glibc is to finish. */
static int finish_wait(pthread_mutex_t *mutex, struct limit limit, int result)
{
    if (result != 0 && (!limit.time || spk_os_now() < nanoseconds_of(limit.time)))
        return LOCK_WITHIN(NEXT, mutex, limit);
    return own_if_taken(mutex, result);
}

static OUT_OF_LINE int lock_any_kind(pthread_mutex_t *mutex, struct limit limit,
                                     const void *call_site)
{
    if (!is_ours(mutex))
        return LOCK_WITHIN(NEXT, mutex, limit);
    if (!glibc_mutex_is_plain(mutex) || (limit.time && limit.clock == CLOCK_REALTIME))
        return spk_mutex_lock_in_front(mutex, limit, call_site);

    const uint64_t deadline = limit.time ? nanoseconds_of(limit.time) : NEVER;
    return finish_wait(mutex, limit, acquire_slowly(word_of(mutex), deadline, true, call_site));
}

static ALWAYS_INLINE bool take_quickly(pthread_mutex_t *mutex)
{
    return change_alone(mutex, 0, GLIBC_HELD) || LIKELY(word_take_free(word_of(mutex)));
}

static OUT_OF_LINE int lock_after_failed_attempt(pthread_mutex_t *mutex, const void *call_site)
{
    if (!replaces(REPLACE_MUTEX))
        return NEXT(pthread_mutex_lock)(mutex);
    return finish_wait(mutex, NO_LIMIT, lock_contended(word_of(mutex), NEVER, call_site));
}

/* Only glibc can put a robust mutex on its holder's list. */
static OUT_OF_LINE int lock_robust(pthread_mutex_t *mutex, const void *call_site)
{
    const int result = glibc_mutex_looks_free(mutex) ? try_robust(mutex) : EBUSY;

    return LIKELY(result != EBUSY) ? result : lock_any_kind(mutex, NO_LIMIT, call_site);
}

static ALWAYS_INLINE int lock_shared(pthread_mutex_t *mutex, const void *call_site)
{
    const int kind = glibc_mutex_kind(mutex);

    if (kind & GLIBC_ROBUST)
        return lock_robust(mutex, call_site);
    if (UNLIKELY(!word_take_free(word_of(mutex))))
        return lock_any_kind(mutex, NO_LIMIT, call_site);
    *glibc_mutex_depth(mutex) = (kind & GLIBC_TYPE) == PTHREAD_MUTEX_RECURSIVE;
    return own_if_taken(mutex, 0);
}

/* A private mutex that checks its owner needs no call of glibc while it is free or the caller's. */
static ALWAYS_INLINE int lock_other_kind(pthread_mutex_t *mutex, const void *call_site)
{
    const bool is_recursive = glibc_mutex_kind(mutex) == PTHREAD_MUTEX_RECURSIVE;
    unsigned *depth = glibc_mutex_depth(mutex);

    if (LIKELY(knows_own_id() && glibc_mutex_checks_owner(mutex))) {
        if (is_recursive && glibc_mutex_holder(mutex) == own_id()) {
            if (LIKELY(++*depth))
                return 0;
            --*depth;
        } else if (take_quickly(mutex)) {
            *depth = is_recursive;
            return own_if_taken(mutex, 0);
        }
    } else if (glibc_mutex_is_shared(mutex) && knows_own_id()) {
        return lock_shared(mutex, call_site);
    }
    return lock_any_kind(mutex, NO_LIMIT, call_site);
}

static ALWAYS_INLINE int lock_mutex(pthread_mutex_t *mutex, const void *call_site)
{
    if (UNLIKELY(owners_are_tracked()))
        return lock_any_kind(mutex, NO_LIMIT, call_site);
    if (!is_known_to_be_ours(mutex))
        return lock_other_kind(mutex, call_site);
    if (!take_quickly(mutex))
        return lock_after_failed_attempt(mutex, call_site);
    return own_if_taken(mutex, 0);
}

int spk_mutex_lock(pthread_mutex_t *mutex, struct limit limit, const void *call_site)
{
    return limit.time ? lock_any_kind(mutex, limit, call_site) : lock_mutex(mutex, call_site);
}

/* A signaller that still holds the mutex often has more to give, so this does not poll at once. */
int spk_mutex_retake(pthread_mutex_t *mutex, const void *call_site)
{
    if (glibc_mutex_looks_free(mutex) || !glibc_mutex_is_plain(mutex) || !is_ours(mutex))
        return lock_mutex(mutex, call_site);
    if (!lock_by_waiting(word_of(mutex), NEVER, call_site, SAW_COLLISION))
        return NEXT(pthread_mutex_lock)(mutex);
    diag_acquired(mutex, call_site);
    return own_if_taken(mutex, 0);
}

/* ---- Unlocking ---- */

/* The other reason for a slow release is to make it atomic, as every one here is. */
static ALWAYS_INLINE bool releases_are_watched(void)
{
    return (arch_load(&spk_slow_path) & ~(uint32_t)SLOW_ATOMIC_RELEASE) != 0;
}

static OUT_OF_LINE int unlock_any_kind(pthread_mutex_t *mutex)
{
    if (!is_ours(mutex))
        return NEXT(pthread_mutex_unlock)(mutex);
    if (glibc_mutex_is_plain(mutex)) {
        glibc_mutex_disown(mutex);
        return release_atomically(word_of(mutex), false);
    }
    if (!glibc_mutex_is_nested(mutex) && glibc_mutex_holder(mutex) == own_id())
        diag_releasing(mutex);
    return GLIBC(pthread_mutex_unlock)(mutex);
}

static ALWAYS_INLINE bool release_quickly(pthread_mutex_t *mutex)
{
    glibc_mutex_disown(mutex);
    return change_alone(mutex, GLIBC_HELD, 0) ||
           LIKELY(word_release_quickly(word_of(mutex)) == QUICK_RELEASED);
}

/* If there is a sleeper to wake, this puts the books back and has glibc unlock. */
static ALWAYS_INLINE int unlock_other_kind(pthread_mutex_t *mutex)
{
    if (knows_own_id() && glibc_mutex_checks_owner(mutex) &&
        LIKELY(glibc_mutex_holder(mutex) == own_id())) {
        const unsigned depth = *glibc_mutex_depth(mutex);

        *glibc_mutex_depth(mutex) = depth - (depth > 0);
        if (depth > 1 || release_quickly(mutex))
            return 0;
        *glibc_mutex_depth(mutex) = depth;
        glibc_mutex_own(mutex, own_id());
    } else if (LIKELY(glibc_mutex_is_shared(mutex) && knows_own_id() && !observer())) {
        return GLIBC(pthread_mutex_unlock)(mutex);
    }
    return unlock_any_kind(mutex);
}

static ALWAYS_INLINE int unlock_mutex(pthread_mutex_t *mutex)
{
    if (UNLIKELY(releases_are_watched()))
        return unlock_any_kind(mutex);
    if (!is_known_to_be_ours(mutex))
        return unlock_other_kind(mutex);
    return release_quickly(mutex) ? 0 : release_atomically(word_of(mutex), false);
}

int spk_mutex_unlock(pthread_mutex_t *mutex)
{
    return unlock_mutex(mutex);
}

/* ---- The exported functions ---- */

EXPORTED LINE_ALIGNED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return lock_mutex(mutex, CALL_SITE());
}

EXPORTED LINE_ALIGNED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    return unlock_mutex(mutex);
}

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (UNLIKELY(!glibc_mutex_is_plain(mutex) || !is_ours(mutex)))
        return NEXT(pthread_mutex_trylock)(mutex);
    return own_if_taken(mutex, lock_try(word_of(mutex)));
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    if (!is_ordinary(CLOCK_REALTIME, deadline))
        return NEXT(pthread_mutex_timedlock)(mutex, deadline);
    return lock_any_kind(mutex, (struct limit){CLOCK_REALTIME, deadline}, CALL_SITE());
}

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *deadline)
{
    if (!is_ordinary(clock, deadline))
        return NEXT(pthread_mutex_clocklock)(mutex, clock, deadline);
    return lock_any_kind(mutex, (struct limit){clock, deadline}, CALL_SITE());
}

EXPORTED int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
    const int result = NEXT(pthread_mutex_destroy)(mutex);

    if (result == 0)
        lock_forget(word_of(mutex));
    return result;
}
