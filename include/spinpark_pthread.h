/*
 * The POSIX spinlock names, for systems that lack them (HP-UX) or for moving a program over without
 * editing it. Every file that shares a lock must include this, since it changes the lock's type:
 *
 *     cc -include spinpark_pthread.h ... -lspinpark
 */
#ifndef SPINPARK_PTHREAD_H
#define SPINPARK_PTHREAD_H

#include "spinpark.h"

#include <pthread.h> /* first, so that the system's own declarations keep their names */

static inline int spinpark_pthread_spin_init(spinpark_t *lock, int pshared)
{
    return spinpark_init(lock, pshared == PTHREAD_PROCESS_PRIVATE ? 0 : SPINPARK_SHARED);
}

#define pthread_spinlock_t   spinpark_t
#define pthread_spin_init    spinpark_pthread_spin_init
#define pthread_spin_destroy spinpark_destroy
#define pthread_spin_lock    spinpark_lock
#define pthread_spin_trylock spinpark_trylock
#define pthread_spin_unlock  spinpark_unlock

#endif
