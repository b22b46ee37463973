/* The library's own mutexes are of a kind that the mutex preload passes straight on to libc. */
#ifndef SPK_OWN_MUTEX_H
#define SPK_OWN_MUTEX_H

#include <pthread.h>

#ifdef PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP
#define OWN_MUTEX_INIT PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP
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
