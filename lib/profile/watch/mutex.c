/* Watches pthread mutexes, and C11's, which glibc makes of them. */
#include "mutex.h"

#include "profile/record/thread.h"
#include "retaking.h"

#ifdef __GLIBC__

#if __GLIBC_PREREQ(2, 32)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

static bool may_imitate;

/* This thread's id, once it may take free mutexes by itself. */
static __thread int own_id WITHOUT_CALLS;

static void forget_own_id(void)
{
    own_id = 0;
}

__attribute__((constructor)) static void prepare_imitation(void)
{
    may_imitate = MAY_IMITATE(pthread_mutex_lock) && pthread_atfork(NULL, NULL, forget_own_id) == 0;
}

static void learn_own_id(void)
{
    if (!own_id && may_imitate)
        own_id = (int)own_thread();
}

static ALWAYS_INLINE bool is_plain(const pthread_mutex_t *mutex)
{
    return own_id && (glibc_mutex_kind(mutex) & ~GLIBC_NEVER_ELIDED) == 0;
}

static ALWAYS_INLINE bool take_if_free(pthread_mutex_t *mutex)
{
    int *word = &mutex->__data.__lock;

    if (IS_SINGLE_THREADED && *word == 0)
        *word = 1;
    else if (!TAKE_WORD(word, 0, 1))
        return false;
    glibc_mutex_own(mutex, (uint32_t)own_id);
    return true;
}

/*
 * glibc's try is atomic even in a process with one thread, where its lock is not. And a try leaves
 * an unrecoverable robust mutex locked. In both cases a look at the word takes its place.
 */
static ALWAYS_INLINE bool must_not_try(const pthread_mutex_t *mutex)
{
    return IS_SINGLE_THREADED || (glibc_mutex_kind(mutex) & GLIBC_ROBUST);
}

static ALWAYS_INLINE bool looks_free(const pthread_mutex_t *mutex)
{
    return glibc_mutex_word(mutex) == 0;
}

/* An adaptive mutex's waiters spin, and leave no mark in its word. */
static bool is_unopposed(const pthread_mutex_t *mutex)
{
    return glibc_mutex_word(mutex) == GLIBC_HELD &&
           (glibc_mutex_kind(mutex) & GLIBC_TYPE) != PTHREAD_MUTEX_ADAPTIVE_NP &&
           !(glibc_mutex_kind(mutex) & (GLIBC_ROBUST | GLIBC_INHERITS_PRIORITY));
}

#define is_used_by_condition(mutex) glibc_mutex_has_condition_waiters(mutex)

/* The other types wait for ever for themselves. */
static bool returns_at_once(const pthread_mutex_t *mutex)
{
    const int type = glibc_mutex_kind(mutex) & GLIBC_TYPE;

    return (type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK) &&
           glibc_mutex_holder(mutex) == own_thread();
}

#else
#define is_unopposed(mutex)         false
#define is_used_by_condition(mutex) false
#define learn_own_id()              ((void)0)
#define is_plain(mutex)             false
#define take_if_free(mutex)         false
#define must_not_try(mutex)         false
#define looks_free(mutex)           false
#define returns_at_once(mutex)      false
#endif

static OUT_OF_LINE int note_hold(const pthread_mutex_t *mutex)
{
    if (!is_nested(mutex))
        spk_note_hold_begins(mutex);
    return 0;
}

/* Returns `result`, which is that of taking the mutex. */
static ALWAYS_INLINE int after_taking(const pthread_mutex_t *mutex, int result)
{
    return result == 0 && UNLIKELY(is_used_by_condition(mutex)) ? note_hold(mutex) : result;
}

static int lock_within(pthread_mutex_t *mutex, struct limit limit)
{
    if (!limit.deadline)
        return spk_next.pthread_mutex_lock(mutex);
#ifdef HAS_CLOCK_LOCKS
    if (limit.clock != CLOCK_REALTIME)
        return spk_next.pthread_mutex_clocklock(mutex, limit.clock, limit.deadline);
#endif
    return spk_next.pthread_mutex_timedlock(mutex, limit.deadline);
}

static OUT_OF_LINE int wait_for(pthread_mutex_t *mutex, struct limit limit, const void *call_site)
{
    struct observation observation;

    /* Without a try, taking a recursive mutex again looks like a wait. */
    if (must_not_try(mutex) && returns_at_once(mutex))
        return lock_within(mutex, limit);
    recognise_lock(mutex, spare_word_of_mutex(mutex));
    WATCHER.begin_unlisted(&observation, mutex, KIND_LIBC_MUTEX, call_site);
    if (is_plain(mutex) && take_if_free(mutex)) { /* as libc would begin */
        WATCHER.end_unlisted(&observation, true, 0, 0, 0);
        return after_taking(mutex, 0);
    }
    WATCHER.list_wait(&observation);
    note_limit(&observation, limit);
    return after_taking(mutex, spk_watch_outcome(&observation, lock_within(mutex, limit)));
}

static OUT_OF_LINE int take_through_libc(pthread_mutex_t *mutex, struct limit limit,
                                         const void *call_site)
{
    const struct next_library *libc = next();

    learn_own_id();
    if (must_not_try(mutex))
        return looks_free(mutex) ? after_taking(mutex, lock_within(mutex, limit))
                                 : wait_for(mutex, limit, call_site);

    const int result = libc->pthread_mutex_trylock(mutex);
    return LIKELY(result != EBUSY) ? after_taking(mutex, result)
                                   : wait_for(mutex, limit, call_site);
}

static ALWAYS_INLINE int take(pthread_mutex_t *mutex, struct limit limit)
{
    const bool takes_it_here = is_plain(mutex);
    const bool has_it = LIKELY(takes_it_here) && LIKELY(take_if_free(mutex));

    note_taking(mutex);
    if (has_it)
        return after_taking(mutex, 0);
    return takes_it_here ? wait_for(mutex, limit, CALL_SITE())
                         : take_through_libc(mutex, limit, CALL_SITE());
}

EXPORTED LINE_ALIGNED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return take(mutex, FOR_EVER);
}

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    note_taking(mutex);
    return after_taking(mutex, next()->pthread_mutex_trylock(mutex));
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    if (!is_valid_deadline(CLOCK_REALTIME, deadline))
        return next()->pthread_mutex_timedlock(mutex, deadline);
    return take(mutex, (struct limit){deadline, CLOCK_REALTIME});
}

void spk_watch_mutex_release(pthread_mutex_t *mutex, const void *call_site, uintptr_t frame)
{
    if (is_nested(mutex))
        return;
    if (is_awaited(mutex))
        WATCHER.releasing_late(mutex, call_site, taker_of(mutex, frame),
                               is_unopposed(mutex) ? UNOPPOSED : 0);
    if (may_have_sleepers(mutex) && is_used_by_condition(mutex))
        spk_note_hold_ends(mutex, call_site, frame);
}

static OUT_OF_LINE int release_slowly(pthread_mutex_t *mutex, const void *call_site,
                                      uintptr_t frame)
{
    spk_watch_mutex_release(mutex, call_site, frame);
    return next()->pthread_mutex_unlock(mutex);
}

static ALWAYS_INLINE int release(pthread_mutex_t *mutex)
{
    return LIKELY(is_plain_release_unless(mutex, may_have_sleepers(mutex)))
               ? spk_next.pthread_mutex_unlock(mutex)
               : release_slowly(mutex, CALL_SITE(), CALLER_FRAME());
}

EXPORTED LINE_ALIGNED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    return release(mutex);
}

static int note_init(pthread_mutex_t *mutex, int pshared, int result, const void *call_site)
{
    if (result == 0)
        mark_lock(mutex, spare_word_of_mutex(mutex));
    return spk_watch_init(mutex, pshared, result, call_site);
}

EXPORTED int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    int pshared = PTHREAD_PROCESS_PRIVATE;

    if (attributes)
        (void)pthread_mutexattr_getpshared(attributes, &pshared);
    return note_init(mutex, pshared, next()->pthread_mutex_init(mutex, attributes), CALL_SITE());
}

EXPORTED int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
    return spk_watch_destroy(mutex, next()->pthread_mutex_destroy(mutex));
}

#ifdef HAS_CLOCK_LOCKS

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *deadline)
{
    if (!is_valid_deadline(clock, deadline))
        return next()->pthread_mutex_clocklock(mutex, clock, deadline);
    return take(mutex, (struct limit){deadline, clock});
}

#endif

#ifdef HAS_C11_LOCKS

EXPORTED int mtx_lock(mtx_t *mutex)
{
    return c11_result(take((void *)mutex, FOR_EVER));
}

EXPORTED int mtx_trylock(mtx_t *mutex)
{
    note_taking(mutex);
    return c11_result(after_taking((void *)mutex, next()->pthread_mutex_trylock((void *)mutex)));
}

EXPORTED int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline)
{
    if (!is_valid_deadline(CLOCK_REALTIME, deadline))
        return c11_result(next()->pthread_mutex_timedlock((void *)mutex, deadline));
    return c11_result(take((void *)mutex, (struct limit){deadline, CLOCK_REALTIME}));
}

EXPORTED int mtx_unlock(mtx_t *mutex)
{
    return c11_result(release((void *)mutex));
}

EXPORTED int mtx_init(mtx_t *mutex, int type)
{
    const int result = CALL_NEXT("mtx_init", GLIBC_CURRENT, mtx_init)(mutex, type);
    return note_init((void *)mutex, PTHREAD_PROCESS_PRIVATE, result, CALL_SITE());
}

EXPORTED void mtx_destroy(mtx_t *mutex)
{
    (void)spk_watch_destroy(mutex, next()->pthread_mutex_destroy((void *)mutex));
}

#endif
