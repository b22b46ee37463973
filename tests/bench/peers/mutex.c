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
