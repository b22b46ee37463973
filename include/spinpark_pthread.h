/*
 * The POSIX spinlock names, for systems that lack them (HP-UX) or for moving a program over without
 * editing it. Every file that shares a lock must include this, since it changes the lock's bits:
 *
 *     cc -include spinpark_pthread.h ... -lspinpark
 */
#ifndef SPINPARK_PTHREAD_H
#define SPINPARK_PTHREAD_H

#if defined(__ASSEMBLER__)

/* A build may pass the same flags to its assembly files. */

#elif defined(__linux__) && defined(__PRAGMA_REDEFINE_EXTNAME) && !defined(__hppa__) &&            \
    !defined(_FEATURES_H)

/*
 * The first header of libc settles its features, which the program may be about to choose. So this
 * includes none, and sends libc's own declarations to the library. Its type has the right size.
 */
#pragma redefine_extname pthread_spin_init spinpark_init
#pragma redefine_extname pthread_spin_destroy spinpark_destroy
#pragma redefine_extname pthread_spin_lock spinpark_lock
#pragma redefine_extname pthread_spin_trylock spinpark_trylock
#pragma redefine_extname pthread_spin_unlock spinpark_unlock

/* In strict C, glibc leaves the names out. */
#if !defined(__cplusplus) && __has_include(<gnu/libc-version.h>)
#pragma GCC system_header
typedef volatile int pthread_spinlock_t;
int pthread_spin_init(pthread_spinlock_t *, int);
int pthread_spin_destroy(pthread_spinlock_t *);
int pthread_spin_lock(pthread_spinlock_t *);
int pthread_spin_trylock(pthread_spinlock_t *);
int pthread_spin_unlock(pthread_spinlock_t *);
#endif

#else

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

#endif
