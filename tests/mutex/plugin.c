/* A plugin that uses its host's objects. */
#include <pthread.h>

int plugin_lock(pthread_mutex_t *mutex)
{
    return pthread_mutex_lock(mutex);
}

int plugin_signal(pthread_cond_t *cond)
{
    return pthread_cond_signal(cond);
}

int plugin_try_to_write(pthread_rwlock_t *lock)
{
    return pthread_rwlock_trywrlock(lock);
}
