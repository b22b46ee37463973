/*
 * A waiter without a slot could go straight to glibc. But glibc would then release and retake its
 * mutex, where the stuck check and the report cannot see it. So while either is on, such waiters
 * pass glibc a gate in its place. The bucket's whole crowd shares that gate, and locks it as a
 * mutex, for a few instructions at each end of a wait.
 */
#ifndef SPK_PRELOAD_COND_CROWD_H
#define SPK_PRELOAD_COND_CROWD_H

#include "cond_slots.h"
#include "libc.h"

static inline void crowd_add(struct place place, uint32_t waiters)
{
    uint32_t before;

    do {
        before = arch_load(&place.bucket->crowd);
    } while (!arch_cas(&place.bucket->crowd, before, before + waiters));
}

static inline pthread_mutex_t *crowd_gate(struct place place)
{
    return &place.gates[SLOTS];
}

/* The release of the waiter's own mutex then publishes the count. */
static inline void crowd_join(struct place place)
{
    crowd_add(place, 1);
    (void)GLIBC(pthread_mutex_lock)(crowd_gate(place));
}

static inline void crowd_leave(struct place place)
{
    (void)GLIBC(pthread_mutex_unlock)(crowd_gate(place));
    crowd_add(place, UINT32_MAX);
}

/* Waits until glibc has queued those who had joined. */
static inline void crowd_await_glibc(struct place place)
{
    if (arch_load(&place.bucket->crowd)) {
        (void)GLIBC(pthread_mutex_lock)(crowd_gate(place));
        (void)GLIBC(pthread_mutex_unlock)(crowd_gate(place));
    }
}

#endif
