/* A plugin that uses its host's objects. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static int (*volatile try_to_write)(pthread_rwlock_t *);

__attribute__((constructor)) static void start(void)
{
    const char *address = getenv("WRITE_AT_LOAD");
    void *lock = NULL;

    try_to_write = pthread_rwlock_trywrlock;
    if (address && (sscanf(address, "%p", &lock) != 1 || pthread_rwlock_wrlock(lock) != 0 ||
                    pthread_rwlock_unlock(lock) != 0))
        abort();
}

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
    return try_to_write(lock);
}
