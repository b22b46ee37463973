/* A plugin that uses its host's mutex. */
#include <pthread.h>

int plugin_lock(pthread_mutex_t *mutex)
{
    return pthread_mutex_lock(mutex);
}
