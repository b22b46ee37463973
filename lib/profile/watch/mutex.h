/* What the wrappers of mutexes and of conditions share. */
#ifndef SPK_PROFILE_WATCH_MUTEX_H
#define SPK_PROFILE_WATCH_MUTEX_H

#include "watch.h"

#ifdef __GLIBC__
#define is_nested(mutex)         glibc_mutex_is_nested(mutex)
#define may_have_sleepers(mutex) (glibc_mutex_word(mutex) & ~GLIBC_HELD)
#else
#define is_nested(mutex)         false
#define may_have_sleepers(mutex) false
#endif

/* While the mutex is still held. `frame` is CALLER_FRAME(). */
INTERNAL void spk_watch_mutex_release(pthread_mutex_t *mutex, const void *call_site,
                                      uintptr_t frame);

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 28)
#define HAS_C11_LOCKS 1

#include <threads.h>

static inline int c11_result(int error)
{
    if (error == 0 || error == EBUSY || error == ETIMEDOUT)
        return error == 0 ? thrd_success : error == EBUSY ? thrd_busy : thrd_timedout;
    return error == ENOMEM ? thrd_nomem : thrd_error;
}
#endif

#endif
