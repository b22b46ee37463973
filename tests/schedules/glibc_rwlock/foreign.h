/* Stand-ins for glibc's reader-writer lock that prefers readers: its changes to the count. */
#ifndef SCHEDULES_GLIBC_RWLOCK_FOREIGN_H
#define SCHEDULES_GLIBC_RWLOCK_FOREIGN_H

#include "call.h"

#define WRITING (GLIBC_WRITE_PHASE | GLIBC_HAS_WRITER)

static volatile uint32_t *foreign_word(pthread_rwlock_t *lock)
{
    return &lock->__data.__readers;
}

static void foreign_sleep(pthread_rwlock_t *lock, uint32_t expected)
{
    (void)spk_os_wait((struct os_queue){.word = foreign_word(lock)}, expected, false, NEVER);
}

static int foreign_pthread_rwlock_tryrdlock(pthread_rwlock_t *lock)
{
    for (uint32_t word; (word = arch_load(foreign_word(lock))) != WRITING;)
        if (arch_cas_acquire(foreign_word(lock), word,
                             (word & ~GLIBC_WRITE_PHASE) + GLIBC_ONE_READER))
            return 0;
    return EBUSY;
}

static int foreign_pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    while (foreign_pthread_rwlock_tryrdlock(lock) != 0)
        foreign_sleep(lock, WRITING);
    return 0;
}

static int foreign_pthread_rwlock_trywrlock(pthread_rwlock_t *lock)
{
    for (uint32_t word; (word = arch_load(foreign_word(lock))) <= GLIBC_WRITE_PHASE;)
        if (arch_cas_acquire(foreign_word(lock), word, WRITING))
            return 0;
    return EBUSY;
}

/* The first writer flags the word, and the last reader hands it the lock. */
static int foreign_pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    uint32_t word;

    for (;;) {
        word = arch_load(foreign_word(lock));
        if (word & GLIBC_HAS_WRITER)
            foreign_sleep(lock, word);
        else if (arch_cas(foreign_word(lock), word,
                          word <= GLIBC_WRITE_PHASE ? WRITING : word | GLIBC_HAS_WRITER))
            break;
    }
    while ((word = arch_load(foreign_word(lock))) != WRITING)
        foreign_sleep(lock, word);
    arch_fence();
    return 0;
}

static int foreign_pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    uint32_t word;
    uint32_t left;

    do {
        word = arch_load(foreign_word(lock));
        left = word == WRITING ? GLIBC_WRITE_PHASE : word - GLIBC_ONE_READER;
        left = left == GLIBC_HAS_WRITER ? WRITING : left;
    } while (!arch_cas_release(foreign_word(lock), word, left));
    if (left & GLIBC_WRITE_PHASE)
        spk_os_wake_all((struct os_queue){.word = foreign_word(lock)});
    return 0;
}

/* No scenario has a deadline, since those are glibc's business. */
static int foreign_timed(const void *object, ...)
{
    (void)object;
    abort();
}

#define foreign_pthread_rwlock_timedrdlock foreign_timed
#define foreign_pthread_rwlock_timedwrlock foreign_timed
#define foreign_pthread_rwlock_clockrdlock foreign_timed
#define foreign_pthread_rwlock_clockwrlock foreign_timed
#define foreign_clock_gettime(clock, time) foreign_timed(time)

#endif
