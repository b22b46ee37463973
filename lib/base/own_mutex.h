/* The library's own mutexes are of a kind that the mutex preload passes straight on to libc. */
#ifndef SPK_OWN_MUTEX_H
#define SPK_OWN_MUTEX_H

#include <pthread.h>

/* Error-checking and never elided. glibc accepts that, but no attribute asks for it. */
#define OWN_MUTEX_KIND (2 | 512)

#if defined(__GLIBC__) && defined(__linux__) && !defined(__UCLIBC__)
#define OWN_MUTEX_INIT                                                                             \
    {                                                                                              \
        .__data = {.__kind = OWN_MUTEX_KIND }                                                      \
    }
#else
#define OWN_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#endif

/* For a forked child, which cannot unlock what was locked in its parent. */
static inline void own_mutex_reset(pthread_mutex_t *mutex)
{
    const pthread_mutex_t fresh = OWN_MUTEX_INIT;
    *mutex = fresh; /* NOLINT(cert-fio38-c,misc-non-copyable-objects): it is not in use */
}

#endif
