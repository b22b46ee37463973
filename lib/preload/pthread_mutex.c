/*
 * glibc's plain mutexes on the same algorithm, in place. The protocol is glibc's, so any call may
 * go to either side. Most other kinds get a spin in front of glibc's calls (other_mutexes.c).
 */
#define OBSERVED_KIND KIND_REPLACED_MUTEX

#include "mutexes.h"

#include "sync/word/glibc_mutex.h"

#include "base/own_mutex.h"
#include "replacing.h"
#include "sync/mutex.h"

#include <sys/single_threaded.h>

/* ---- Whose mutex it is ---- */

/* The thread's id, once it may take the fast paths. There is always room for a preload's. */
static __thread uint32_t own_id __attribute__((tls_model("initial-exec")));

static ALWAYS_INLINE bool is_known_to_be_ours(const pthread_mutex_t *mutex)
{
    return LIKELY(glibc_mutex_is_plain(mutex)) && LIKELY(own_id);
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
    if (UNLIKELY(!own_id))
        own_id = (uint32_t)spk_os_thread_id();
    return true;
}

static void forget_own_id(void)
{
    own_id = 0;
}

const char *spk_mutexes_start(void)
{
    if (!NEXT(pthread_mutex_clocklock))
        return "it is older than glibc 2.32";
    (void)pthread_atfork(NULL, NULL, forget_own_id);
    return glibc_mutex_objection(NEXT(pthread_mutex_lock), NEXT(pthread_mutex_unlock),
                                 (uint32_t)spk_os_thread_id());
}

/* ---- glibc's bookkeeping, which its condition variables and debuggers rely on ---- */

static ALWAYS_INLINE word_t *word_of(pthread_mutex_t *mutex)
{
    return (word_t *)&mutex->__data.__lock;
}

static ALWAYS_INLINE int own_if_taken(pthread_mutex_t *mutex, int result)
{
    if (LIKELY(result == 0))
        glibc_mutex_own(mutex, own_id);
    return result;
}

/* Like glibc, a process with one thread uses no atomic. */
static ALWAYS_INLINE bool is_alone_with(pthread_mutex_t *mutex, uint32_t bits)
{
    return __libc_single_threaded && arch_load(word_of(mutex)) == bits;
}

/* ---- Locking. What is rare is out of line, so the rest needs no stack. ---- */

static OUT_OF_LINE int lock_any_kind(pthread_mutex_t *mutex, struct limit limit,
                                     const void *call_site)
{
    if (!is_ours(mutex))
        return LOCK_WITHIN(NEXT, mutex, limit);
    if (!glibc_mutex_is_plain(mutex) || (limit.time && limit.clock == CLOCK_REALTIME))
        return spk_mutex_lock_in_front(mutex, limit, call_site);

    const uint64_t deadline = limit.time ? nanoseconds_of(limit.time) : NEVER;
    return own_if_taken(mutex, acquire_slowly(word_of(mutex), deadline, true, call_site));
}

static OUT_OF_LINE int lock_after_failed_attempt(pthread_mutex_t *mutex, const void *call_site)
{
    if (!replaces(REPLACE_MUTEX))
        return NEXT(pthread_mutex_lock)(mutex);
    return own_if_taken(mutex, lock_contended(word_of(mutex), NEVER, call_site));
}

/* glibc's function if it has been looked up, and this is another kind that we spin in front of. */
#define SHORTCUT(name, mutex)                                                                      \
    (own_id && !glibc_mutex_is_plain(mutex) && is_replaced_kind(mutex)                             \
         ? (__typeof__(name) *)arch_load_wide(&spk_glibc_functions.name)                           \
         : NULL)

/* glibc's lock does without an atomic while there is one thread, and its try does not. */
static OUT_OF_LINE int lock_other_kind(pthread_mutex_t *mutex, const void *call_site)
{
    if (!(glibc_mutex_kind(mutex) & GLIBC_SHARED) && is_alone_with(mutex, 0)) {
        int (*lock)(pthread_mutex_t *) = SHORTCUT(pthread_mutex_lock, mutex);
        if (lock)
            return lock(mutex);
    }
    return lock_any_kind(mutex, NO_LIMIT, call_site);
}

static ALWAYS_INLINE int lock_mutex(pthread_mutex_t *mutex, const void *call_site)
{
    if (UNLIKELY(owners_are_tracked()))
        return lock_any_kind(mutex, NO_LIMIT, call_site);
    if (!is_known_to_be_ours(mutex))
        return lock_other_kind(mutex, call_site);
    if (is_alone_with(mutex, 0))
        arch_store(word_of(mutex), GLIBC_HELD);
    else if (UNLIKELY(!word_take_free(word_of(mutex))))
        return lock_after_failed_attempt(mutex, call_site);
    return own_if_taken(mutex, 0);
}

int spk_mutex_lock(pthread_mutex_t *mutex, struct limit limit, const void *call_site)
{
    return limit.time ? lock_any_kind(mutex, limit, call_site) : lock_mutex(mutex, call_site);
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
    if (!glibc_mutex_is_nested(mutex) && glibc_mutex_holder(mutex) == own_id)
        diag_releasing(mutex);
    return GLIBC(pthread_mutex_unlock)(mutex);
}

static ALWAYS_INLINE int unlock_mutex(pthread_mutex_t *mutex)
{
    if (UNLIKELY(releases_are_watched()))
        return unlock_any_kind(mutex);
    if (!is_known_to_be_ours(mutex)) {
        int (*glibcs)(pthread_mutex_t *) = SHORTCUT(pthread_mutex_unlock, mutex);
        return glibcs ? glibcs(mutex) : unlock_any_kind(mutex);
    }
    glibc_mutex_disown(mutex);
    if (is_alone_with(mutex, GLIBC_HELD))
        arch_store_release(word_of(mutex), 0);
    else if (UNLIKELY(word_release_quickly(word_of(mutex)) != QUICK_RELEASED))
        return release_atomically(word_of(mutex), false);
    return 0;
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

    if (result == 0) {
        lock_forget(word_of(mutex));
        handoff_end(mutex);
    }
    return result;
}
