/* Watches pthread mutexes, and the condition waits that release them. */
#include "watch.h"

#include <sys/syscall.h>

#ifdef __GLIBC__

#if __GLIBC_PREREQ(2, 32)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

#define KIND_ROBUST       16
#define KIND_NEVER_ELIDED 512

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
        own_id = (int)syscall(SYS_gettid);
}

static ALWAYS_INLINE bool is_plain(const pthread_mutex_t *mutex)
{
    return own_id && (mutex->__data.__kind & ~KIND_NEVER_ELIDED) == 0;
}

static ALWAYS_INLINE bool take_if_free(pthread_mutex_t *mutex)
{
    int *word = &mutex->__data.__lock;

    if (IS_SINGLE_THREADED && *word == 0)
        *word = 1;
    else if (!TAKE_WORD(word, 0, 1))
        return false;
    mutex->__data.__owner = own_id;
    mutex->__data.__nusers++;
    return true;
}

/*
 * glibc's try is atomic even in a process with one thread, where its lock is not. And a try leaves
 * an unrecoverable robust mutex locked. In both cases a look at the word takes its place.
 */
static ALWAYS_INLINE bool must_not_try(const pthread_mutex_t *mutex)
{
    return IS_SINGLE_THREADED || (mutex->__data.__kind & KIND_ROBUST);
}

static ALWAYS_INLINE bool looks_free(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == 0;
}

static bool is_own(const pthread_mutex_t *mutex)
{
    return mutex->__data.__owner == syscall(SYS_gettid);
}

static bool stays_held(const pthread_mutex_t *mutex)
{
    return mutex->__data.__count > 1;
}

#else
#define learn_own_id()      ((void)0)
#define is_plain(mutex)     false
#define take_if_free(mutex) false
#define must_not_try(mutex) false
#define looks_free(mutex)   false
#define is_own(mutex)       false
#define stays_held(mutex)   false
#endif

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
    if (must_not_try(mutex) && is_own(mutex))
        return lock_within(mutex, limit);
    RECORDER.wait_begins(&observation, mutex, KIND_LIBC_MUTEX, call_site);
    return spk_watch_outcome(&observation, lock_within(mutex, limit));
}

static OUT_OF_LINE int take_through_libc(pthread_mutex_t *mutex, struct limit limit,
                                         const void *call_site)
{
    const struct next_library *libc = next();

    learn_own_id();
    if (must_not_try(mutex))
        return looks_free(mutex) ? lock_within(mutex, limit) : wait_for(mutex, limit, call_site);

    const int result = libc->pthread_mutex_trylock(mutex);
    return LIKELY(result != EBUSY) ? result : wait_for(mutex, limit, call_site);
}

static ALWAYS_INLINE int take(pthread_mutex_t *mutex, struct limit limit)
{
    const bool takes_it_here = is_plain(mutex);
    const bool has_it = LIKELY(takes_it_here) && LIKELY(take_if_free(mutex));

    note_taking(mutex);
    if (has_it)
        return 0;
    return takes_it_here ? wait_for(mutex, limit, CALL_SITE())
                         : take_through_libc(mutex, limit, CALL_SITE());
}

EXPORTED LINE_ALIGNED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return take(mutex, (struct limit){NULL, CLOCK_REALTIME});
}

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    note_taking(mutex);
    return next()->pthread_mutex_trylock(mutex);
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    if (!is_valid_deadline(CLOCK_REALTIME, deadline))
        return next()->pthread_mutex_timedlock(mutex, deadline);
    return take(mutex, (struct limit){deadline, CLOCK_REALTIME});
}

static OUT_OF_LINE int release_slowly(pthread_mutex_t *mutex, const void *call_site,
                                      uintptr_t frame)
{
    if (is_awaited(mutex) && !stays_held(mutex))
        spk_watch_release(mutex, call_site, frame);
    return spk_next.pthread_mutex_unlock(mutex);
}

EXPORTED LINE_ALIGNED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    return LIKELY(is_plain_release(mutex)) ? spk_next.pthread_mutex_unlock(mutex)
                                           : release_slowly(mutex, CALL_SITE(), CALLER_FRAME());
}

EXPORTED int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    int pshared = PTHREAD_PROCESS_PRIVATE;

    if (attributes)
        (void)pthread_mutexattr_getpshared(attributes, &pshared);
    return spk_watch_init(mutex, pshared, next()->pthread_mutex_init(mutex, attributes),
                          CALL_SITE());
}

EXPORTED int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
    return spk_watch_destroy(mutex, next()->pthread_mutex_destroy(mutex));
}

/* libc takes the mutex back inside these, where no wait can be told from that for the condition. */

EXPORTED int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    note_release(mutex);
    return spk_next.pthread_cond_wait(condition, mutex);
}

EXPORTED int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    const struct timespec *deadline)
{
    note_release(mutex);
    return spk_next.pthread_cond_timedwait(condition, mutex, deadline);
}

#ifdef HAS_CLOCK_LOCKS

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *deadline)
{
    note_release(mutex);
    return spk_next.pthread_cond_clockwait(condition, mutex, clock, deadline);
}

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *deadline)
{
    if (!is_valid_deadline(clock, deadline))
        return next()->pthread_mutex_clocklock(mutex, clock, deadline);
    return take(mutex, (struct limit){deadline, clock});
}

#endif
