/*
 * glibc's pthread_rwlock_t, as read from versions 2.32 to 2.41. The accessors follow no pointer, so
 * they also work on a copy from another process or a core file.
 *
 *    31                  3      2          1           0
 *   +---------------------+----------+-----------+-------------+
 *   |       readers       | sleepers | a writer  | write phase |      __readers
 *   +---------------------+----------+-----------+-------------+
 *
 * Outside a write phase the readers hold the lock and the writer waits for them. In one, the writer
 * holds it and the readers wait. Those sleep on __wrphase_futex, and further writers on
 * __writers_futex. Readers that give way to a waiting writer sleep on __readers itself.
 */
#ifndef SPK_GLIBC_RWLOCK_H
#define SPK_GLIBC_RWLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GLIBC_WRITE_PHASE 1U
#define GLIBC_HAS_WRITER  2U
#define GLIBC_ONE_READER  8U

/* Where in the lock a waiter's futex can be. */
#define GLIBC_RWLOCK_READERS_FUTEX offsetof(pthread_rwlock_t, __data.__readers)
#define GLIBC_RWLOCK_PHASE_FUTEX   offsetof(pthread_rwlock_t, __data.__wrphase_futex)
#define GLIBC_RWLOCK_WRITERS_FUTEX offsetof(pthread_rwlock_t, __data.__writers_futex)

static inline uint32_t glibc_rwlock_word(const pthread_rwlock_t *lock)
{
    return __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
}

/* How many read locks are held. Nothing records by whom. */
static inline uint32_t glibc_rwlock_readers(const pthread_rwlock_t *lock)
{
    const uint32_t word = glibc_rwlock_word(lock);
    return word & GLIBC_WRITE_PHASE ? 0 : word / GLIBC_ONE_READER;
}

/* The id of the thread that holds the write lock, in its own PID namespace, or 0. */
static inline uint32_t glibc_rwlock_writer(const pthread_rwlock_t *lock)
{
    return (uint32_t)__atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED);
}

static inline bool glibc_rwlock_writer_awaits_readers(const pthread_rwlock_t *lock)
{
    return (glibc_rwlock_word(lock) & (GLIBC_HAS_WRITER | GLIBC_WRITE_PHASE)) == GLIBC_HAS_WRITER;
}

static inline bool glibc_rwlock_is_shared(const pthread_rwlock_t *lock)
{
    return lock->__data.__shared != 0;
}

static inline volatile uint32_t *glibc_rwlock_count(pthread_rwlock_t *lock)
{
    return &lock->__data.__readers;
}

/* Two words that glibc only zeroes. The mutex preload uses those of a private lock. */
static inline volatile uint32_t *glibc_rwlock_first_padding(pthread_rwlock_t *lock)
{
    return &lock->__data.__pad3;
}

static inline volatile uint32_t *glibc_rwlock_second_padding(pthread_rwlock_t *lock)
{
    return &lock->__data.__pad4;
}

#if __WORDSIZE == 64
/* A word of a private lock that glibc only zeroes. */
static inline uintptr_t *glibc_rwlock_spare_word(pthread_rwlock_t *lock)
{
    return glibc_rwlock_is_shared(lock) ? NULL : &lock->__data.__pad2;
}
#endif

/* The default. Only PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP keeps new readers out, though. */
static inline bool glibc_rwlock_prefers_readers(const pthread_rwlock_t *lock)
{
    return lock->__data.__flags == PTHREAD_RWLOCK_PREFER_READER_NP;
}

static inline bool glibc_rwlock_keeps_readers_out(const pthread_rwlock_t *lock)
{
    return lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

/* For a thread that has changed the word from `idle` to a write phase with a writer. */
static inline void glibc_rwlock_own(pthread_rwlock_t *lock, uint32_t idle, uint32_t thread)
{
    __atomic_store_n(&lock->__data.__writers_futex, 1, __ATOMIC_RELAXED);
    if (!(idle & GLIBC_WRITE_PHASE))
        __atomic_store_n(&lock->__data.__wrphase_futex, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&lock->__data.__cur_writer, (int)thread, __ATOMIC_RELAXED);
}

#endif
