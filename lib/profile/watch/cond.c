/* Watches conditions for the mutexes that their waits release and take back. */
#include "mutex.h"
#include "retaking.h"

static ALWAYS_INLINE void begin_sleep(struct sleep *sleep, const pthread_cond_t *condition,
                                      pthread_mutex_t *mutex, const struct timespec *deadline)
{
    *sleep = (struct sleep){condition, mutex, deadline, CALL_SITE(), 0};
    (void)next();
    spk_watch_mutex_release(mutex, CALL_SITE(), CALLER_FRAME());
    spk_note_sleep_begins(sleep);
}

static ALWAYS_INLINE int await(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    struct sleep sleep;

    begin_sleep(&sleep, condition, mutex, NULL);
    return spk_note_sleep_ends(&sleep, spk_next.pthread_cond_wait(condition, mutex));
}

static ALWAYS_INLINE int await_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     const struct timespec *deadline)
{
    struct sleep sleep;

    begin_sleep(&sleep, condition, mutex, deadline);
    return spk_note_sleep_ends(&sleep, spk_next.pthread_cond_timedwait(condition, mutex, deadline));
}

static int wake(pthread_cond_t *condition, bool wakes_all)
{
    spk_note_signal(condition, wakes_all);
    return (wakes_all ? next()->pthread_cond_broadcast : next()->pthread_cond_signal)(condition);
}

GLIBC_COND_WRAPPER(int, pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t *mutex))
{
    return await(condition, mutex);
}

GLIBC_COND_WRAPPER(int, pthread_cond_timedwait,
                   (pthread_cond_t * condition, pthread_mutex_t *mutex,
                    const struct timespec *deadline))
{
    return await_until(condition, mutex, deadline);
}

GLIBC_COND_WRAPPER(int, pthread_cond_signal, (pthread_cond_t * condition))
{
    return wake(condition, false);
}

GLIBC_COND_WRAPPER(int, pthread_cond_broadcast, (pthread_cond_t * condition))
{
    return wake(condition, true);
}

#ifdef HAS_CLOCK_LOCKS

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *deadline)
{
    struct sleep sleep;

    begin_sleep(&sleep, condition, mutex, deadline);
    return spk_note_sleep_ends(&sleep,
                               spk_next.pthread_cond_clockwait(condition, mutex, clock, deadline));
}

#endif

#ifdef GLIBC_OLD_COND_VERSION

#define OLD(name) CALL_NEXT(#name, GLIBC_OLD_COND, name)

GLIBC_OLD_COND_WRAPPER(int, pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t *mutex))
{
    struct sleep sleep;

    begin_sleep(&sleep, condition, mutex, NULL);
    return spk_note_sleep_ends(&sleep, OLD(pthread_cond_wait)(condition, mutex));
}

GLIBC_OLD_COND_WRAPPER(int, pthread_cond_timedwait,
                       (pthread_cond_t * condition, pthread_mutex_t *mutex,
                        const struct timespec *deadline))
{
    struct sleep sleep;

    begin_sleep(&sleep, condition, mutex, deadline);
    return spk_note_sleep_ends(&sleep, OLD(pthread_cond_timedwait)(condition, mutex, deadline));
}

GLIBC_OLD_COND_WRAPPER(int, pthread_cond_signal, (pthread_cond_t * condition))
{
    spk_note_signal(condition, false);
    return OLD(pthread_cond_signal)(condition);
}

GLIBC_OLD_COND_WRAPPER(int, pthread_cond_broadcast, (pthread_cond_t * condition))
{
    spk_note_signal(condition, true);
    return OLD(pthread_cond_broadcast)(condition);
}

#endif

#ifdef HAS_C11_LOCKS

EXPORTED int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return c11_result(await((void *)condition, (void *)mutex));
}

EXPORTED int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    return c11_result(await_until((void *)condition, (void *)mutex, deadline));
}

EXPORTED int cnd_signal(cnd_t *condition)
{
    return c11_result(wake((void *)condition, false));
}

EXPORTED int cnd_broadcast(cnd_t *condition)
{
    return c11_result(wake((void *)condition, true));
}

#endif
