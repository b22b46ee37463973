/* The functions of libc behind the mutex preload's own. Include this first. */
#ifndef SPK_PRELOAD_LIBC_H
#define SPK_PRELOAD_LIBC_H

/* With a widened time_t, the headers would rename the wrappers but not what they look up. */
#undef _TIME_BITS

#include "glibc/looked_up.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <threads.h>

/* clang-format off */
#define LIBC_FUNCTIONS(EACH) \
    EACH(pthread_mutex_lock) EACH(pthread_mutex_trylock) EACH(pthread_mutex_unlock) \
    EACH(pthread_mutex_timedlock) EACH(pthread_mutex_clocklock) EACH(pthread_mutex_destroy) \
    EACH(pthread_cond_wait) EACH(pthread_cond_timedwait) EACH(pthread_cond_clockwait) \
    EACH(pthread_cond_signal) EACH(pthread_cond_broadcast) EACH(pthread_cond_destroy) \
    EACH(pthread_rwlock_rdlock) EACH(pthread_rwlock_tryrdlock) EACH(pthread_rwlock_timedrdlock) \
    EACH(pthread_rwlock_wrlock) EACH(pthread_rwlock_trywrlock) EACH(pthread_rwlock_timedwrlock) \
    EACH(pthread_rwlock_clockrdlock) EACH(pthread_rwlock_clockwrlock) EACH(pthread_rwlock_unlock) \
    EACH(mtx_lock) EACH(mtx_timedlock) EACH(mtx_unlock) \
    EACH(cnd_wait) EACH(cnd_timedwait) EACH(cnd_signal) EACH(cnd_broadcast) EACH(cnd_destroy) \
    EACH(clock_gettime) EACH(pthread_getcpuclockid)
/* clang-format on */

#define LIBC_POINTER(name) volatile uintptr_t name;
struct libc_functions {
    LIBC_FUNCTIONS(LIBC_POINTER)
};

extern INTERNAL struct libc_functions spk_next_functions, spk_glibc_functions;

INTERNAL uintptr_t spk_look_up_glibcs(volatile uintptr_t *function, const char *name);

/* For a call that spinpark leaves alone. It may go to another wrapper, such as the recorder's. */
#define NEXT(name) LOOKED_UP(spk_next_functions, spk_look_up_next, name)

/* For a call that spinpark makes on an object that it has replaced. */
#define GLIBC(name) LOOKED_UP(spk_glibc_functions, spk_look_up_glibcs, name)

/* glibc's try leaves an unrecoverable robust mutex locked, which its timed lock does not. */
static ALWAYS_INLINE int try_robust(pthread_mutex_t *mutex)
{
    static const struct timespec long_ago = {-1, 0};
    const int result = GLIBC(pthread_mutex_timedlock)(mutex, &long_ago);

    return result == ETIMEDOUT ? EBUSY : result;
}

#endif
