/*
 * The spin in front of recursive, error-checking, robust and process-shared mutexes. A plain one
 * comes here with a deadline on the wall clock, whose steps only a sleep in glibc follows.
 */
#define OBSERVED_KIND KIND_REPLACED_MUTEX

#include "mutexes.h"

#include "glibc/mutex.h"
#include "in_front.h"

static enum outlook look(const void *mutex)
{
    return glibc_mutex_looks_free(mutex) ? LOOKS_FREE : LOOKS_HELD;
}

static int attempt(void *mutex)
{
    return glibc_mutex_kind(mutex) & GLIBC_ROBUST ? try_robust(mutex)
                                                  : GLIBC(pthread_mutex_trylock)(mutex);
}

static int lock_in_glibc(void *mutex, struct limit limit)
{
    return LOCK_WITHIN(GLIBC, mutex, limit);
}

/* A thread of another process would look dead from here. */
static uint32_t holder(const void *mutex)
{
    return glibc_mutex_kind(mutex) & GLIBC_SHARED ? 0 : glibc_mutex_holder(mutex);
}

static OUT_OF_LINE int wait_for(pthread_mutex_t *mutex, struct limit limit, const void *call_site)
{
    static const struct taking taking = {look, attempt, lock_in_glibc, holder};

    if ((glibc_mutex_kind(mutex) & GLIBC_TYPE) == PTHREAD_MUTEX_ERRORCHECK &&
        glibc_mutex_holder(mutex) == spk_os_thread_id())
        return lock_in_glibc(mutex, limit); /* which refuses at once */
    return wait_in_front(&taking, mutex, limit, call_site);
}

int spk_mutex_lock_in_front(pthread_mutex_t *mutex, struct limit limit, const void *call_site)
{
    int result = attempt(mutex);

    if (result == EBUSY)
        result = wait_for(mutex, limit, call_site);
    if ((result == 0 || result == EOWNERDEAD) && !glibc_mutex_is_nested(mutex))
        diag_acquired(mutex, call_site);
    return result;
}
