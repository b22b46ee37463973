/* How glibc's objects look from outside while a thread sleeps on them, in versions 2.32 to 2.41. */
#ifndef SPK_GLIBC_WAITING_H
#define SPK_GLIBC_WAITING_H

#include "mutex.h"
#include "rwlock.h"

/* What a sleeper on a reader-writer lock expects its futex to hold. */
#define GLIBC_AWAITS_READERS 2U
#define GLIBC_AWAITS_WRITER  3U
#define GLIBC_READERS_SLEEP  4U /* a bit of __readers */

#define GLIBC_WORD_HAS_WAITERS 0x80000000U
#define GLIBC_CEILING_MASK     0xfff80000U

/* A futex this near the stack pointer is a variable of glibc's own. */
#define GLIBC_OWN_STACK_BYTES 160

/* What a FILE's _lock points to. */
struct glibc_stream_lock {
    uint32_t word;
    uint32_t count;
    uint64_t owner; /* a pthread_t */
};

/* How a pthread_t begins on x86-64. Its first word alone would also fit __dso_handle. */
struct glibc_thread_head {
    uint64_t control_block; /* its own address */
    uint64_t vector;
    uint64_t self; /* likewise */
};

/* On a 64-bit, little-endian CPU. */
struct glibc_semaphore {
    uint32_t value;
    uint32_t waiters;
    uint32_t is_shared; /* 0 or 128 */
};

/* The bits above these two count the forks. */
static inline bool glibc_once_is_running(uint32_t word)
{
    return (word & 3) == 1;
}

/* Whether these bytes can be a mutex that is in use. */
static inline bool glibc_mutex_is_plausible(const pthread_mutex_t *mutex)
{
    const int kind = glibc_mutex_kind(mutex);
    const int counting = GLIBC_ROBUST | GLIBC_INHERITS_PRIORITY | GLIBC_PROTECTS_PRIORITY;

    return (kind & ~(GLIBC_TYPE | counting | GLIBC_SHARED | GLIBC_ELIDED | GLIBC_NEVER_ELIDED)) ==
               0 &&
           (mutex->__data.__nusers > 0 || (kind & counting)) &&
           (mutex->__data.__count == 0 || (kind & counting) ||
            (kind & GLIBC_TYPE) == PTHREAD_MUTEX_RECURSIVE);
}

/* Whether a waiter for a mutex that does not inherit priority would expect this of its word. */
static inline bool glibc_mutex_sleeps_on(const pthread_mutex_t *mutex, uint32_t expected)
{
    const int kind = glibc_mutex_kind(mutex);

    if (kind & GLIBC_ROBUST)
        return (expected & GLIBC_WORD_HAS_WAITERS) != 0;
    return (kind & GLIBC_PROTECTS_PRIORITY ? expected & ~GLIBC_CEILING_MASK : expected) ==
           GLIBC_CONTENDED;
}

/* Whether these bytes can be a reader-writer lock that somebody sleeps on. That takes a writer. */
static inline bool glibc_rwlock_is_awaited(const pthread_rwlock_t *lock)
{
    return (glibc_rwlock_word(lock) & GLIBC_HAS_WRITER) && lock->__data.__wrphase_futex <= 3 &&
           (lock->__data.__writers_futex | 2) == 3 && (unsigned)lock->__data.__shared <= 1 &&
           lock->__data.__flags <= PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

#endif
