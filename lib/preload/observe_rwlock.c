/* Watches pthread reader-writer locks. */
#include "observe.h"

enum access {
    READING,
    WRITING
};

static int lock_within(pthread_rwlock_t *lock, enum access access, struct limit limit)
{
    const bool reads = access == READING;

    if (!limit.deadline)
        return (reads ? spk_next.pthread_rwlock_rdlock : spk_next.pthread_rwlock_wrlock)(lock);
#ifdef HAS_CLOCK_LOCKS
    if (limit.clock != CLOCK_REALTIME)
        return reads ? spk_next.pthread_rwlock_clockrdlock(lock, limit.clock, limit.deadline)
                     : spk_next.pthread_rwlock_clockwrlock(lock, limit.clock, limit.deadline);
#endif
    return reads ? spk_next.pthread_rwlock_timedrdlock(lock, limit.deadline)
                 : spk_next.pthread_rwlock_timedwrlock(lock, limit.deadline);
}

static OUT_OF_LINE int wait_for(pthread_rwlock_t *lock, enum access access, struct limit limit,
                                const void *call_site)
{
    struct observation observation;

    RECORDER.wait_begins(&observation, lock, KIND_LIBC_RWLOCK, call_site);
    return spk_observe_outcome(&observation, lock_within(lock, access, limit));
}

static ALWAYS_INLINE int try_to_take(pthread_rwlock_t *lock, enum access access)
{
    note_taking(lock);
    return access == READING ? next()->pthread_rwlock_tryrdlock(lock)
                             : next()->pthread_rwlock_trywrlock(lock);
}

static ALWAYS_INLINE int take(pthread_rwlock_t *lock, enum access access, struct limit limit)
{
    if (limit.deadline && !is_valid_deadline(limit.clock, limit.deadline)) {
        (void)next();
        return lock_within(lock, access, limit);
    }
    const int result = try_to_take(lock, access);
    return LIKELY(result != EBUSY) ? result : wait_for(lock, access, limit, CALL_SITE());
}

EXPORTED LINE_ALIGNED int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    return take(lock, READING, (struct limit){NULL, CLOCK_REALTIME});
}

EXPORTED LINE_ALIGNED int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    return take(lock, WRITING, (struct limit){NULL, CLOCK_REALTIME});
}

EXPORTED int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock)
{
    return try_to_take(lock, READING);
}

EXPORTED int pthread_rwlock_trywrlock(pthread_rwlock_t *lock)
{
    return try_to_take(lock, WRITING);
}

EXPORTED int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *deadline)
{
    return take(lock, READING, (struct limit){deadline, CLOCK_REALTIME});
}

EXPORTED int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *deadline)
{
    return take(lock, WRITING, (struct limit){deadline, CLOCK_REALTIME});
}

#ifdef HAS_CLOCK_LOCKS

EXPORTED int pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                        const struct timespec *deadline)
{
    return take(lock, READING, (struct limit){deadline, clock});
}

EXPORTED int pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                        const struct timespec *deadline)
{
    return take(lock, WRITING, (struct limit){deadline, clock});
}

#endif

static OUT_OF_LINE int release_slowly(pthread_rwlock_t *lock, const void *call_site,
                                      uintptr_t frame)
{
    if (is_awaited(lock))
        spk_observe_release(lock, call_site, frame);
    return spk_next.pthread_rwlock_unlock(lock);
}

EXPORTED LINE_ALIGNED int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    return LIKELY(is_plain_release(lock)) ? spk_next.pthread_rwlock_unlock(lock)
                                          : release_slowly(lock, CALL_SITE(), CALLER_FRAME());
}

EXPORTED int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes)
{
    return spk_observe_init(lock, next()->pthread_rwlock_init(lock, attributes), CALL_SITE());
}

EXPORTED int pthread_rwlock_destroy(pthread_rwlock_t *lock)
{
    return spk_observe_destroy(lock, next()->pthread_rwlock_destroy(lock));
}
