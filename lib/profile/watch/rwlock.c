/* Watches pthread reader-writer locks. */
#include "watch.h"

#include <string.h>

#ifdef __GLIBC__
#define has_other_readers(lock) (glibc_rwlock_readers(lock) > 1)
#else
#define has_other_readers(lock) true
#endif

#define LATE_BITS 3

enum access {
    READING,
    WRITING
};

/* What the first reader makes of an idle lock's first word, or 0 if libc may not be imitated. */
static uint32_t one_reader;

/* This thread's read locks that it took beside other readers, while someone waited. */
static __thread struct late_reading {
    const pthread_rwlock_t *lock;
    uint64_t joined_at;
} late_readings[1 << LATE_BITS] WITHOUT_CALLS;

static struct late_reading *late_reading_of(const pthread_rwlock_t *lock)
{
    return &late_readings[hash_bits((uintptr_t)lock, LATE_BITS)];
}

static ALWAYS_INLINE int try_to_read(pthread_rwlock_t *lock)
{
    const int result = next()->pthread_rwlock_tryrdlock(lock);

    if (UNLIKELY(!is_plain_release(lock)) && result == 0 && has_other_readers(lock))
        *late_reading_of(lock) = (struct late_reading){lock, WATCHER.now()};
    return result;
}

static ALWAYS_INLINE uint32_t *first_word(pthread_rwlock_t *lock)
{
    return (void *)lock;
}

__attribute__((constructor)) static void learn_one_reader(void)
{
    static const unsigned char zeroes[sizeof(pthread_rwlock_t)];
    pthread_rwlock_t probe = PTHREAD_RWLOCK_INITIALIZER;
    uint32_t word = 0;

    if (!MAY_IMITATE(pthread_rwlock_tryrdlock) || spk_next.pthread_rwlock_tryrdlock(&probe) != 0)
        return;
    memcpy(&word, &probe, sizeof word);
    if (memcmp((char *)&probe + sizeof word, zeroes, sizeof probe - sizeof word) == 0)
        __atomic_store_n(&one_reader, word, __ATOMIC_RELAXED);
}

/* It looks first, so that a lock that other readers hold costs no second atomic. */
static ALWAYS_INLINE bool read_if_idle(pthread_rwlock_t *lock)
{
    const uint32_t word = __atomic_load_n(&one_reader, __ATOMIC_RELAXED);
    return word && __atomic_load_n(first_word(lock), __ATOMIC_RELAXED) == 0 &&
           TAKE_WORD(first_word(lock), 0, word);
}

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

    recognise_lock(lock, spare_word_of_rwlock(lock));
    RECORDER.wait_begins(&observation, lock, KIND_LIBC_RWLOCK, call_site);
    note_limit(&observation, limit);
    return spk_watch_outcome(&observation, lock_within(lock, access, limit));
}

static ALWAYS_INLINE int try_to_take(pthread_rwlock_t *lock, enum access access)
{
    note_taking(lock);
    return access == READING ? try_to_read(lock) : next()->pthread_rwlock_trywrlock(lock);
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

static OUT_OF_LINE int read_through_libc(pthread_rwlock_t *lock, const void *call_site)
{
    const int result = try_to_read(lock);
    return result != EBUSY ? result : wait_for(lock, READING, FOR_EVER, call_site);
}

EXPORTED LINE_ALIGNED int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    const bool has_it = LIKELY(read_if_idle(lock));

    note_taking(lock);
    return has_it ? 0 : read_through_libc(lock, CALL_SITE());
}

EXPORTED LINE_ALIGNED int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    return take(lock, WRITING, FOR_EVER);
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
    struct late_reading *late = late_reading_of(lock);
    const uint64_t joined_at = late->lock == lock ? late->joined_at : 0;

    if (joined_at)
        late->lock = NULL;
    if (is_awaited(lock))
        WATCHER.releasing_late(lock, call_site, taker_of(lock, frame), joined_at);
    return spk_next.pthread_rwlock_unlock(lock);
}

EXPORTED LINE_ALIGNED int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    return LIKELY(is_plain_release(lock)) ? spk_next.pthread_rwlock_unlock(lock)
                                          : release_slowly(lock, CALL_SITE(), CALLER_FRAME());
}

EXPORTED int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes)
{
    int pshared = PTHREAD_PROCESS_PRIVATE;

    if (attributes)
        (void)pthread_rwlockattr_getpshared(attributes, &pshared);

    const int result = next()->pthread_rwlock_init(lock, attributes);
    if (result == 0)
        mark_lock(lock, spare_word_of_rwlock(lock));
    return spk_watch_init(lock, pshared, result, CALL_SITE());
}

EXPORTED int pthread_rwlock_destroy(pthread_rwlock_t *lock)
{
    return spk_watch_destroy(lock, next()->pthread_rwlock_destroy(lock));
}
