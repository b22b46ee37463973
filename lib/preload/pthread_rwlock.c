/*
 * glibc's reader-writer locks, with a spin in front (in_front.h) and a table for the readers of
 * those that are mostly read (rwlock_readers.h).
 */
#define OBSERVED_KIND KIND_REPLACED_RWLOCK

#include "in_front.h"

#include "own_id.h"
#include "replacing.h"
#include "rwlock_readers.h"
#include "wait/streaks.h"

#include <errno.h>
#include <string.h>

/* The count at which glibc begins to refuse readers is twice this. */
#define MANY_READERS (1U << 30)

static ALWAYS_INLINE bool is_ours(void)
{
    return LIKELY(is_replaceable(REPLACE_RWLOCK));
}

/* A thread of another process would look dead from here. */
static uint32_t writer_of(const void *lock)
{
    return glibc_rwlock_is_shared(lock) ? 0 : glibc_rwlock_writer(lock);
}

/* glibc refuses such a call at once, with EDEADLK. */
static bool is_callers(const pthread_rwlock_t *lock)
{
    return glibc_rwlock_writer(lock) && glibc_rwlock_writer(lock) == spk_os_thread_id();
}

/* ---- Reading ---- */

static OUT_OF_LINE int open_table(pthread_rwlock_t *lock)
{
    if (is_replaceable(REPLACE_READERS) && !has_second_libc())
        table_open(lock);
    return 0;
}

/* The padding of a shared lock is left alone, since other processes have other tables. */
static ALWAYS_INLINE int after_counted_read(pthread_rwlock_t *lock, int result)
{
    if (result == 0 && !glibc_rwlock_is_shared(lock) && UNLIKELY(note_counted_read(lock)))
        return open_table(lock);
    return result;
}

/* A reader that passes a waiting writer, and leaves before the others, is not to blame for it. */
static __thread const pthread_rwlock_t *joined_late __attribute__((tls_model("initial-exec")));

static OUT_OF_LINE int try_read_in_glibc(pthread_rwlock_t *lock)
{
    const int result = GLIBC(pthread_rwlock_tryrdlock)(lock);

    if (UNLIKELY(observer()) && result == 0 && glibc_rwlock_readers(lock) > 1)
        joined_late = lock;
    return after_counted_read(lock, result);
}

/* In a read phase without a writer, this is all that glibc does. */
static ALWAYS_INLINE bool read_if_unopposed(pthread_rwlock_t *lock)
{
    const uint32_t count = arch_load(count_of(lock));

    return LIKELY(count % GLIBC_ONE_READER == 0 && count < MANY_READERS &&
                  arch_cas_acquire(count_of(lock), count, count + GLIBC_ONE_READER));
}

static ALWAYS_INLINE bool read_in_table(pthread_rwlock_t *lock)
{
    return table_is_open(lock) && LIKELY(table_enter(lock));
}

static ALWAYS_INLINE int try_read(pthread_rwlock_t *lock)
{
    if (read_in_table(lock))
        return 0;
    return read_if_unopposed(lock) ? after_counted_read(lock, 0) : try_read_in_glibc(lock);
}

static enum outlook look_as_reader(const void *lock)
{
    const uint32_t word = glibc_rwlock_word(lock);

    return (word & GLIBC_HAS_WRITER) &&
                   ((word & GLIBC_WRITE_PHASE) || glibc_rwlock_keeps_readers_out(lock))
               ? LOOKS_HELD
               : LOOKS_FREE;
}

static int attempt_to_read(void *lock)
{
    return try_read_in_glibc(lock);
}

static int sleep_to_read(void *lock, struct limit limit)
{
    return limit.time ? GLIBC(pthread_rwlock_clockrdlock)(lock, limit.clock, limit.time)
                      : GLIBC(pthread_rwlock_rdlock)(lock);
}

/* glibc's default lock lets readers pass a waiting writer, for ever if their holds overlap. */
static void pause_for_writer(const pthread_rwlock_t *lock, struct limit limit)
{
    const int saved_errno = errno;
    const struct pauses pauses = {max_u64(READERS_PAUSE_EVERY, setting(SETTING_FAIR_AFTER)),
                                  READERS_PAUSE_EVERY, READERS_PAUSE_FOR};
    const uint64_t ends_at = streak_pause(lock, pauses);

    if (ends_at) {
        const uint64_t until = min_u64(ends_at, spin_deadline(limit));
        while (glibc_rwlock_writer_awaits_readers(lock) && spk_os_now() < until)
            spk_os_sleep(SHORTEST_SLEEP);
    }
    errno = saved_errno;
}

static OUT_OF_LINE int wait_to_read(pthread_rwlock_t *lock, struct limit limit,
                                    const void *call_site)
{
    static const struct taking taking = {look_as_reader, attempt_to_read, sleep_to_read, writer_of};

    if (glibc_rwlock_writer_awaits_readers(lock) && !glibc_rwlock_keeps_readers_out(lock) &&
        replaces(REPLACE_RWLOCK))
        pause_for_writer(lock, limit);

    const int result = try_read_in_glibc(lock);
    if (result != EBUSY)
        return result;
    if (!replaces(REPLACE_RWLOCK) || is_callers(lock))
        return sleep_to_read(lock, limit);
    return wait_in_front(&taking, lock, limit, call_site);
}

static ALWAYS_INLINE int read_lock(pthread_rwlock_t *lock, struct limit limit)
{
    if (read_in_table(lock))
        return 0;
    return read_if_unopposed(lock) ? after_counted_read(lock, 0)
                                   : wait_to_read(lock, limit, CALL_SITE());
}

/* ---- Writing ---- */

static OUT_OF_LINE int try_write_in_glibc(pthread_rwlock_t *lock)
{
    const int saved_errno = errno;

    find_own_id();
    table_close(lock);
    errno = saved_errno;
    return GLIBC(pthread_rwlock_trywrlock)(lock);
}

/* With no reader and no writer, this is all that glibc does. An open table counts as readers. */
static ALWAYS_INLINE bool write_if_idle(pthread_rwlock_t *lock)
{
    const uint32_t count = arch_load(count_of(lock));

    if (UNLIKELY(count > GLIBC_WRITE_PHASE || !knows_own_id() ||
                 !arch_cas_acquire(count_of(lock), count, GLIBC_WRITE_PHASE | GLIBC_HAS_WRITER)))
        return false;
    glibc_rwlock_own(lock, count, own_id());
    return true;
}

static OUT_OF_LINE int try_write_unless_read(pthread_rwlock_t *lock)
{
    return table_has_readers(lock) ? EBUSY : try_write_in_glibc(lock);
}

static ALWAYS_INLINE int try_write(pthread_rwlock_t *lock)
{
    note_write(lock);
    return write_if_idle(lock) ? 0 : try_write_unless_read(lock);
}

/* A writer that spins keeps nobody out, so where the lock prefers writers it does not spin. */
static enum outlook look_as_writer(const void *lock)
{
    const uint32_t word = glibc_rwlock_word(lock);

    if (table_is_open((pthread_rwlock_t *)lock))
        return LOOKS_FREE;
    if (!(word & ~GLIBC_WRITE_PHASE))
        return LOOKS_FREE;
    return glibc_rwlock_prefers_readers(lock) ? LOOKS_HELD : MUST_QUEUE;
}

/* Unlike a try, it closes the table even if readers are in it. */
static int attempt_to_write(void *lock)
{
    note_write(lock);
    return write_if_idle(lock) ? 0 : try_write_in_glibc(lock);
}

/* A call that is made before the decision at load may still be waiting after it. */
static bool begin_blocking_write(pthread_rwlock_t *lock)
{
    if (!is_replaceable(REPLACE_READERS | REPLACE_UNDECIDED) || glibc_rwlock_is_shared(lock))
        return false;
    table_keep_closed(lock);
    return true;
}

static int end_blocking_write(pthread_rwlock_t *lock, int result)
{
    table_let_open(lock);
    return result;
}

/* For any writer's call that does not close the table itself. */
#define WITH_TABLE_CLOSED(lock, call)                                                              \
    (begin_blocking_write(lock) ? end_blocking_write(lock, call) : (call))

static int write_in_glibc(pthread_rwlock_t *lock, struct limit limit)
{
    return limit.time ? GLIBC(pthread_rwlock_clockwrlock)(lock, limit.clock, limit.time)
                      : GLIBC(pthread_rwlock_wrlock)(lock);
}

static int sleep_to_write(void *lock, struct limit limit)
{
    const int result = WITH_TABLE_CLOSED(lock, write_in_glibc(lock, limit));

    if (result == 0)
        streak_end(lock);
    return result;
}

static OUT_OF_LINE int write_in_next(pthread_rwlock_t *lock, int (*next)(pthread_rwlock_t *))
{
    return WITH_TABLE_CLOSED(lock, next(lock));
}

static OUT_OF_LINE int wait_to_write(pthread_rwlock_t *lock, struct limit limit,
                                     const void *call_site)
{
    static const struct taking taking = {look_as_writer, attempt_to_write, sleep_to_write,
                                         writer_of};

    if (try_write_in_glibc(lock) == 0)
        return 0;
    if (!replaces(REPLACE_RWLOCK) || is_callers(lock))
        return sleep_to_write(lock, limit);
    return wait_in_front(&taking, lock, limit, call_site);
}

static ALWAYS_INLINE int write_lock(pthread_rwlock_t *lock, struct limit limit)
{
    note_write(lock);
    return write_if_idle(lock) ? 0 : wait_to_write(lock, limit, CALL_SITE());
}

/* ---- Unlocking ---- */

static OUT_OF_LINE int unlock_in_glibc(pthread_rwlock_t *lock)
{
    if (joined_late != lock || glibc_rwlock_readers(lock) == 1)
        observer_releasing(lock);
    if (joined_late == lock)
        joined_late = NULL;
    return GLIBC(pthread_rwlock_unlock)(lock);
}

static ALWAYS_INLINE int unlock(pthread_rwlock_t *lock)
{
    if (table_is_open(lock) && LIKELY(table_leave_slot(lock)))
        return 0;
    if (UNLIKELY(observer()))
        return unlock_in_glibc(lock);

    /* In a read phase without a writer, this is all that glibc does. */
    const uint32_t count = arch_load(count_of(lock));
    if (count % GLIBC_ONE_READER == 0 &&
        LIKELY(arch_cas_release(count_of(lock), count, count - GLIBC_ONE_READER)))
        return 0;
    return GLIBC(pthread_rwlock_unlock)(lock);
}

/* ---- Starting ---- */

/* The fast paths must leave in a lock what glibc would, from either phase. */
const char *spk_rwlocks_start(void)
{
    pthread_rwlock_t ours = PTHREAD_RWLOCK_INITIALIZER;
    pthread_rwlock_t glibcs = PTHREAD_RWLOCK_INITIALIZER;
    bool is_alike = true;

    find_own_id();
    for (const char *step = "rww"; *step && is_alike; step++) {
        const bool writes = *step == 'w';
        is_alike = (writes ? write_if_idle(&ours) : read_if_unopposed(&ours)) &&
                   (writes ? GLIBC(pthread_rwlock_trywrlock)(&glibcs)
                           : GLIBC(pthread_rwlock_tryrdlock)(&glibcs)) == 0 &&
                   memcmp(ours.__size, glibcs.__size, sizeof ours) == 0 &&
                   GLIBC(pthread_rwlock_unlock)(&ours) == 0 &&
                   GLIBC(pthread_rwlock_unlock)(&glibcs) == 0;
    }
    return is_alike ? NULL : "this libc's reader-writer lock is not one that spinpark knows";
}

/* ---- The exported functions ---- */

EXPORTED LINE_ALIGNED int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    return is_ours() ? read_lock(lock, NO_LIMIT) : NEXT(pthread_rwlock_rdlock)(lock);
}

EXPORTED int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock)
{
    return is_ours() ? try_read(lock) : NEXT(pthread_rwlock_tryrdlock)(lock);
}

EXPORTED int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *time)
{
    if (!is_ours() || !is_ordinary(CLOCK_REALTIME, time))
        return NEXT(pthread_rwlock_timedrdlock)(lock, time);
    return read_lock(lock, (struct limit){CLOCK_REALTIME, time});
}

EXPORTED int pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                        const struct timespec *time)
{
    if (!is_ours() || !is_ordinary(clock, time))
        return NEXT(pthread_rwlock_clockrdlock)(lock, clock, time);
    return read_lock(lock, (struct limit){clock, time});
}

EXPORTED LINE_ALIGNED int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    return is_ours() ? write_lock(lock, NO_LIMIT)
                     : write_in_next(lock, NEXT(pthread_rwlock_wrlock));
}

EXPORTED int pthread_rwlock_trywrlock(pthread_rwlock_t *lock)
{
    return is_ours() ? try_write(lock) : write_in_next(lock, NEXT(pthread_rwlock_trywrlock));
}

EXPORTED int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *time)
{
    if (!is_ours() || !is_ordinary(CLOCK_REALTIME, time))
        return WITH_TABLE_CLOSED(lock, NEXT(pthread_rwlock_timedwrlock)(lock, time));
    return write_lock(lock, (struct limit){CLOCK_REALTIME, time});
}

EXPORTED int pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                        const struct timespec *time)
{
    if (!is_ours() || !is_ordinary(clock, time))
        return WITH_TABLE_CLOSED(lock, NEXT(pthread_rwlock_clockwrlock)(lock, clock, time));
    return write_lock(lock, (struct limit){clock, time});
}

EXPORTED LINE_ALIGNED int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    return is_ours() ? unlock(lock) : NEXT(pthread_rwlock_unlock)(lock);
}

/* ---- glibc's other names for a writer's functions. Its own serve the readers well enough. ---- */

EXPORTED int old_wrlock(pthread_rwlock_t *lock) __asm__("__pthread_rwlock_wrlock");
EXPORTED int old_trywrlock(pthread_rwlock_t *lock) __asm__("__pthread_rwlock_trywrlock");

EXPORTED int old_wrlock(pthread_rwlock_t *lock)
{
    return is_ours() ? write_lock(lock, NO_LIMIT)
                     : write_in_next(lock, NEXT(pthread_rwlock_wrlock));
}

EXPORTED int old_trywrlock(pthread_rwlock_t *lock)
{
    return is_ours() ? try_write(lock) : write_in_next(lock, NEXT(pthread_rwlock_trywrlock));
}

#if __TIMESIZE == 32

#define WITH_WIDE_TIME(name, parameters, arguments)                                                \
    EXPORTED int wide_##name parameters __asm__("__pthread_rwlock_" #name "64");                   \
    EXPORTED int wide_##name parameters                                                            \
    {                                                                                              \
        static volatile uintptr_t next;                                                            \
        if (!arch_load_wide(&next))                                                                \
            (void)spk_look_up_next(&next, "__pthread_rwlock_" #name "64");                         \
        return WITH_TABLE_CLOSED(lock,                                                             \
                                 ((__typeof__(wide_##name) *)arch_load_wide(&next))arguments);     \
    }

WITH_WIDE_TIME(timedwrlock, (pthread_rwlock_t * lock, const void *time), (lock, time))
WITH_WIDE_TIME(clockwrlock, (pthread_rwlock_t * lock, clockid_t clock, const void *time),
               (lock, clock, time))

#endif
