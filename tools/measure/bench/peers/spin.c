#include "peer.h"

#include <pthread.h>

static bool init(void *lock, bool between_processes)
{
    return pthread_spin_init(lock, between_processes ? PTHREAD_PROCESS_SHARED
                                                     : PTHREAD_PROCESS_PRIVATE) == 0;
}

const struct peer peer = {init, DIRECT(pthread_spin_lock), DIRECT(pthread_spin_unlock), false};
