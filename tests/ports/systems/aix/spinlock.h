/* Forced on a file, this replaces Linux's POSIX spinlock with AIX's. */
#ifndef TESTS_AIX_SPINLOCK_H
#define TESTS_AIX_SPINLOCK_H

#include <pthread.h>

typedef struct {
    long opaque[24 / sizeof(long)];
} aix_spinlock_t;

#define pthread_spinlock_t   aix_spinlock_t
#define pthread_spin_init    aix_spin_init
#define pthread_spin_destroy aix_spin_destroy
#define pthread_spin_lock    aix_spin_lock
#define pthread_spin_trylock aix_spin_trylock
#define pthread_spin_unlock  aix_spin_unlock

int pthread_spin_init(pthread_spinlock_t *lock, int pshared);
int pthread_spin_destroy(pthread_spinlock_t *lock);
int pthread_spin_lock(pthread_spinlock_t *lock);
int pthread_spin_trylock(pthread_spinlock_t *lock);
int pthread_spin_unlock(pthread_spinlock_t *lock);

#endif
