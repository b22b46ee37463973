/* Built twice: as the default mutex, and with MUTEX_TYPE as glibc's adaptive one. */
#include "peer.h"

#include <pthread.h>

static bool init(void *lock, bool between_processes)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef MUTEX_TYPE
    pthread_mutexattr_settype(&attributes, MUTEX_TYPE);
#endif
    if (between_processes)
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    return pthread_mutex_init(lock, &attributes) == 0;
}

const struct peer peer = {init, DIRECT(pthread_mutex_lock), DIRECT(pthread_mutex_unlock), false};

static void init_cond(void *cond)
{
    pthread_cond_init(cond, NULL);
}

const struct peer_cond peer_cond = {init_cond, DIRECT_WAIT(pthread_cond_wait),
                                    DIRECT(pthread_cond_signal), DIRECT(pthread_cond_broadcast)};

static void init_rwlock(void *lock)
{
    pthread_rwlock_init(lock, NULL);
}

const struct peer_rwlock peer_rwlock = {
    init_rwlock, DIRECT(pthread_rwlock_rdlock), DIRECT(pthread_rwlock_unlock),
    DIRECT(pthread_rwlock_wrlock), DIRECT(pthread_rwlock_unlock)};
