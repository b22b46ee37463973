/* Stands for a libc with another mutex: this one records no owner, and counts its waiters. */
#include <pthread.h>
#include <sched.h>

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    int *word = &mutex->__data.__lock;

    __atomic_add_fetch(word, 2, __ATOMIC_RELAXED);
    while (__atomic_fetch_or(word, 1, __ATOMIC_ACQUIRE) & 1)
        (void)sched_yield();
    __atomic_sub_fetch(word, 2, __ATOMIC_RELAXED);
    return 0;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    __atomic_sub_fetch(&mutex->__data.__lock, 1, __ATOMIC_RELEASE);
    return 0;
}
