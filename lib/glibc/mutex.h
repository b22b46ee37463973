/*
 * glibc's pthread_mutex_t, as read from versions 2.32 to 2.41. The accessors follow no pointer, so
 * they also work on a copy from another process or a core file, whatever that holds.
 *
 *   __lock    The futex. In a robust or priority-inheriting mutex it is the holder's id and the
 *             kernel's flags. Otherwise it is 0 when free, 1 when held, and more when waiters may
 *             sleep; a priority ceiling lies above those bits.
 *   __owner   The holder's id. It is set after the word is taken and cleared before its release.
 *   __count   How often a recursive mutex is held.
 *   __nusers  The holder and the threads in a condition wait. It makes destroying fail.
 */
#ifndef SPK_GLIBC_MUTEX_H
#define SPK_GLIBC_MUTEX_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define GLIBC_HELD      1U
#define GLIBC_CONTENDED 2U

/* The word of a robust or priority-inheriting mutex. */
#define GLIBC_WORD_HOLDER      0x3fffffffU
#define GLIBC_WORD_HOLDER_DIED 0x40000000U

/* The bits of __kind, which is -1 once the mutex is destroyed. */
enum {
    GLIBC_TYPE = 3, /* PTHREAD_MUTEX_NORMAL, _RECURSIVE, _ERRORCHECK or _ADAPTIVE_NP */
    GLIBC_ROBUST = 16,
    GLIBC_INHERITS_PRIORITY = 32,
    GLIBC_PROTECTS_PRIORITY = 64,
    GLIBC_SHARED = 128, /* which every robust mutex is */
    GLIBC_ELIDED = 256,
    GLIBC_NEVER_ELIDED = 512 /* it was made NORMAL explicitly */
};

static inline int glibc_mutex_kind(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED);
}

static inline uint32_t glibc_mutex_word(const pthread_mutex_t *mutex)
{
    return (uint32_t)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
}

/* Default, normal or adaptive, and neither robust, shared nor of a priority protocol. */
static inline bool glibc_mutex_is_plain(const pthread_mutex_t *mutex)
{
    const int kind = glibc_mutex_kind(mutex) & ~GLIBC_NEVER_ELIDED;
    return __builtin_expect(kind == PTHREAD_MUTEX_NORMAL, 1) || kind == PTHREAD_MUTEX_ADAPTIVE_NP;
}

/* Recursive or error-checking, and neither robust, shared nor of a priority protocol. */
static inline bool glibc_mutex_checks_owner(const pthread_mutex_t *mutex)
{
    const int kind = glibc_mutex_kind(mutex);
    return kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK;
}

/* Process-shared or robust, and not of a priority protocol. */
static inline bool glibc_mutex_is_shared(const pthread_mutex_t *mutex)
{
    return (glibc_mutex_kind(mutex) & ~(GLIBC_TYPE | GLIBC_ROBUST | GLIBC_NEVER_ELIDED)) ==
           GLIBC_SHARED;
}

/* Whether glibc runs a priority protocol on it, elides it, or refuses it as destroyed. */
static inline bool glibc_mutex_is_special(const pthread_mutex_t *mutex)
{
    return (glibc_mutex_kind(mutex) &
            ~(GLIBC_TYPE | GLIBC_ROBUST | GLIBC_SHARED | GLIBC_NEVER_ELIDED)) != 0;
}

/* For a mutex that is not special. A robust one is free once its holder has died. */
static inline bool glibc_mutex_looks_free(const pthread_mutex_t *mutex)
{
    return (glibc_mutex_word(mutex) & GLIBC_WORD_HOLDER) == 0;
}

/* The holder's thread id in its own PID namespace, or 0 if the mutex names none. */
static inline uint32_t glibc_mutex_holder(const pthread_mutex_t *mutex)
{
    if (glibc_mutex_kind(mutex) & (GLIBC_ROBUST | GLIBC_INHERITS_PRIORITY))
        return glibc_mutex_word(mutex) & GLIBC_WORD_HOLDER;
    return (uint32_t)__atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
}

/* For the holder: whether it will still hold the mutex after one unlock. */
static inline bool glibc_mutex_is_nested(const pthread_mutex_t *mutex)
{
    return mutex->__data.__count > 1;
}

static inline volatile uint32_t *glibc_mutex_futex(pthread_mutex_t *mutex)
{
    return (volatile uint32_t *)&mutex->__data.__lock;
}

/* Given the futex. */
static inline volatile uint32_t *glibc_owner(volatile uint32_t *word)
{
    return word + offsetof(pthread_mutex_t, __data.__owner) / sizeof *word;
}

/* For the holder: how often it holds a recursive mutex. In an error-checking one this stays 0. */
static inline unsigned *glibc_mutex_depth(pthread_mutex_t *mutex)
{
    return &mutex->__data.__count;
}

/* For the holder, around a condition wait. */
static inline void glibc_mutex_add_users(pthread_mutex_t *mutex, int users)
{
    mutex->__data.__nusers += (unsigned)users;
}

/* For the holder, which is one user. Each thread in a condition wait is another. */
static inline bool glibc_mutex_has_condition_waiters(const pthread_mutex_t *mutex)
{
    return mutex->__data.__nusers > 1;
}

/* For a thread that has taken the word of a plain mutex, and one that is about to release it. */
static inline void glibc_mutex_own(pthread_mutex_t *mutex, uint32_t thread)
{
    __atomic_store_n(&mutex->__data.__owner, (int)thread, __ATOMIC_RELAXED);
    mutex->__data.__nusers++;
}

static inline void glibc_mutex_disown(pthread_mutex_t *mutex)
{
    __atomic_store_n(&mutex->__data.__owner, 0, __ATOMIC_RELAXED);
    mutex->__data.__nusers--;
}

#if __WORDSIZE == 64
/* A word of a private mutex that glibc only zeroes. It puts none but robust ones on a list. */
static inline uintptr_t *glibc_mutex_spare_word(pthread_mutex_t *mutex)
{
    return glibc_mutex_kind(mutex) & GLIBC_SHARED ? NULL : (void *)&mutex->__data.__list.__next;
}
#endif

/* glibc reads the number in any base, and the last one counts. */
static inline bool glibc_elides_locks(void)
{
    static const char name[] = "glibc.elision.enable=";
    const char *rest = getenv("GLIBC_TUNABLES");
    bool elides = false;

    while (rest && (rest = strstr(rest, name))) {
        rest += strlen(name);
        elides = strtoul(rest, NULL, 0) == 1;
    }
    return elides;
}

/*
 * Why nothing but libc may take a plain mutex in this process, or NULL. It watches `lock` and
 * `unlock` at work in the calling thread, whose id is `thread`.
 */
static inline const char *glibc_mutex_objection(int (*lock)(pthread_mutex_t *),
                                                int (*unlock)(pthread_mutex_t *), uint32_t thread)
{
    static const char unknown[] = "this libc's mutex is not one that spinpark knows";
    pthread_mutex_t probe = PTHREAD_MUTEX_INITIALIZER;

    if (glibc_elides_locks())
        return "GLIBC_TUNABLES turns lock elision on";
    if (lock(&probe) != 0)
        return unknown;
    const struct __pthread_mutex_s held = probe.__data;
    if (unlock(&probe) != 0 || held.__lock != 1 || held.__kind != 0 || held.__nusers != 1 ||
        held.__owner != (int)thread || probe.__data.__lock || probe.__data.__owner ||
        probe.__data.__nusers)
        return unknown;
    return NULL;
}

#endif
