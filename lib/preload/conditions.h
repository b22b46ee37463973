/* The mutex preload's conditions, for its C11 functions. */
#ifndef SPK_PRELOAD_CONDITIONS_H
#define SPK_PRELOAD_CONDITIONS_H

#include "limit.h"
#include "os/cell.h"
#include "replacing.h"

static ALWAYS_INLINE bool conditions_are_ours(void)
{
    const bool is_ready = is_replaceable(REPLACE_CONDITION);
    light_fence(); /* pairs with publish() */
    return LIKELY(is_ready);
}

/* Stands for the clock that the condition was made with. */
#define OWN_CLOCK ((clockid_t)-1)

/* These need conditions to be ours, and any time to be ordinary. */
INTERNAL int spk_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, struct limit limit,
                           const void *call_site);
INTERNAL int spk_cond_notify(pthread_cond_t *cond, bool wakes_all);
INTERNAL int spk_cond_destroy(pthread_cond_t *cond);

#endif
