/*
 * libc takes a mutex back inside a condition wait, out of sight. So that wait is worked out
 * afterwards, as the long holds that lay between the signal and the return. The rest of that time
 * may have gone into waking up.
 */
#ifndef SPK_PROFILE_RETAKING_H
#define SPK_PROFILE_RETAKING_H

#include "watch.h"

/* For a thread that takes a mutex while others wait for a condition with it, and one that releases
 * it with a wake-up. */
INTERNAL void spk_note_hold_begins(const pthread_mutex_t *mutex);
INTERNAL void spk_note_hold_ends(const pthread_mutex_t *mutex, const void *call_site,
                                 uintptr_t frame);

INTERNAL void spk_note_signal(const pthread_cond_t *condition, bool is_broadcast);

/* One wait for a condition. The thread may never return from it. */
struct sleep {
    const pthread_cond_t *condition;
    pthread_mutex_t *mutex;
    const struct timespec *deadline; /* or NULL */
    const void *call_site;
    uint64_t began;
};

INTERNAL void spk_note_sleep_begins(struct sleep *sleep);

/* Returns `result`, which is that of the wait. */
INTERNAL int spk_note_sleep_ends(const struct sleep *sleep, int result);

#endif
