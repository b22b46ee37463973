/* C11's mutexes and conditions are glibc's POSIX ones, but its functions bind past any preload. */
#include "conditions.h"
#include "mutexes.h"

#include <errno.h>

static int as_c11(int error)
{
    if (LIKELY(!error))
        return thrd_success;
    return error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

/* A try and a destroy have nothing to gain, and work on the same mutex in glibc. */

EXPORTED int mtx_lock(mtx_t *mutex)
{
    if (!is_replaceable(REPLACE_MUTEX))
        return NEXT(mtx_lock)(mutex);
    return as_c11(spk_mutex_lock((pthread_mutex_t *)mutex, NO_LIMIT, CALL_SITE()));
}

EXPORTED int mtx_timedlock(mtx_t *restrict mutex, const struct timespec *restrict time)
{
    if (!is_replaceable(REPLACE_MUTEX) || !is_ordinary(CLOCK_REALTIME, time))
        return NEXT(mtx_timedlock)(mutex, time);
    return as_c11(spk_mutex_lock((pthread_mutex_t *)mutex, (struct limit){CLOCK_REALTIME, time},
                                 CALL_SITE()));
}

EXPORTED int mtx_unlock(mtx_t *mutex)
{
    if (!is_replaceable(REPLACE_MUTEX))
        return NEXT(mtx_unlock)(mutex);
    return as_c11(spk_mutex_unlock((pthread_mutex_t *)mutex));
}

EXPORTED int cnd_wait(cnd_t *cond, mtx_t *mutex)
{
    if (!conditions_are_ours())
        return NEXT(cnd_wait)(cond, mutex);
    return as_c11(
        spk_cond_wait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex, NO_LIMIT, CALL_SITE()));
}

EXPORTED int cnd_timedwait(cnd_t *restrict cond, mtx_t *restrict mutex,
                           const struct timespec *restrict time)
{
    if (!conditions_are_ours() || !is_ordinary(CLOCK_REALTIME, time))
        return NEXT(cnd_timedwait)(cond, mutex, time);
    return as_c11(spk_cond_wait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex,
                                (struct limit){OWN_CLOCK, time}, CALL_SITE()));
}

EXPORTED int cnd_signal(cnd_t *cond)
{
    return conditions_are_ours() ? spk_cond_notify((pthread_cond_t *)cond, false)
                                 : NEXT(cnd_signal)(cond);
}

EXPORTED int cnd_broadcast(cnd_t *cond)
{
    return conditions_are_ours() ? spk_cond_notify((pthread_cond_t *)cond, true)
                                 : NEXT(cnd_broadcast)(cond);
}

EXPORTED void cnd_destroy(cnd_t *cond)
{
    if (conditions_are_ours())
        (void)spk_cond_destroy((pthread_cond_t *)cond);
    else
        NEXT(cnd_destroy)(cond);
}
