/* What the mutex preload's files need of its mutexes. */
#ifndef SPK_PRELOAD_MUTEXES_H
#define SPK_PRELOAD_MUTEXES_H

#include "limit.h"

/* The exported functions, for a mutex of any kind. A limit must be ordinary. */
INTERNAL int spk_mutex_lock(pthread_mutex_t *mutex, struct limit limit, const void *call_site);
INTERNAL int spk_mutex_unlock(pthread_mutex_t *mutex);

/* At the end of a condition wait. It may change errno. */
INTERNAL int spk_mutex_retake(pthread_mutex_t *mutex, const void *call_site);

/* Takes any mutex but a special one with glibc's own calls, and spins before it sleeps there. */
INTERNAL int spk_mutex_lock_in_front(pthread_mutex_t *mutex, struct limit limit,
                                     const void *call_site);

/* glibc's lock or clocklock, from NEXT or GLIBC. */
#define LOCK_WITHIN(FROM, mutex, limit)                                                            \
    (!(limit).time ? FROM(pthread_mutex_lock)(mutex)                                               \
     : (limit).clock == CLOCK_REALTIME                                                             \
         ? FROM(pthread_mutex_timedlock)(mutex, (limit).time)                                      \
         : FROM(pthread_mutex_clocklock)(mutex, (limit).clock, (limit).time))

#endif
