/*
 * A waiter without a slot could go straight to glibc. But glibc would then release and retake its
 * mutex, where the stuck check and the report cannot see it. So while either is on, such waiters
 * pass glibc a gate in its place. They all share that gate, and lock it as a mutex at each end of a
 * wait. A bucket has one, which serves one condition at a time.
 *
 *    31     16 15      0
 *   +---------+---------+
 *   |   tag   | waiters |      `crowd`, which is 0 while nobody is in it
 *   +---------+---------+
 */
#ifndef SPK_PRELOAD_COND_CROWD_H
#define SPK_PRELOAD_COND_CROWD_H

#include "cond_slots.h"
#include "libc.h"

#define CROWD_TAG_BITS 16
#define CROWD_WAITERS  0xffffU

/* The calling thread's id while it is in a crowd, or 0. */
static __thread volatile uint32_t own_id_in_crowd __attribute__((tls_model("initial-exec")));

/* Those bits of the condition's hash that did not choose the bucket. */
static inline uint32_t crowd_tag(struct place place)
{
    return hash_bits(place.cond, BUCKET_BITS + CROWD_TAG_BITS) << (32 - CROWD_TAG_BITS);
}

static inline pthread_mutex_t *crowd_gate(struct place place)
{
    return &place.gates[SLOTS];
}

/* Fails if the crowd is full or another condition's. The waiter's next unlock publishes it. */
static inline bool crowd_join(struct place place)
{
    uint32_t crowd;

    do {
        crowd = arch_load(&place.bucket->crowd);
        if (crowd && (crowd ^ crowd_tag(place)) >= CROWD_WAITERS)
            return false;
    } while (!arch_cas(&place.bucket->crowd, crowd, (crowd | crowd_tag(place)) + 1));
    own_id_in_crowd = (uint32_t)spk_os_thread_id();
    (void)GLIBC(pthread_mutex_lock)(crowd_gate(place));
    return true;
}

static inline void crowd_leave(struct place place)
{
    uint32_t crowd;

    (void)GLIBC(pthread_mutex_unlock)(crowd_gate(place));
    own_id_in_crowd = 0;
    do {
        crowd = arch_load(&place.bucket->crowd);
    } while (!arch_cas(&place.bucket->crowd, crowd, (crowd & CROWD_WAITERS) > 1 ? crowd - 1 : 0));
}

/* For a signal handler. A gate has no holder just after it is locked and just before it opens. */
static inline bool gate_may_be_own(struct place place)
{
    const uint32_t holder = own_id_in_crowd ? glibc_mutex_holder(crowd_gate(place)) : 0;
    return own_id_in_crowd && (!holder || holder == own_id_in_crowd);
}

/* Waits until glibc has queued those who had joined: for the place's condition, or for any if that
 * is 0. */
static inline void crowd_await_glibc(struct place place)
{
    const uint32_t crowd = arch_load(&place.bucket->crowd);

    if (crowd && (!place.cond || (crowd & ~CROWD_WAITERS) == crowd_tag(place)) &&
        !gate_may_be_own(place)) {
        (void)GLIBC(pthread_mutex_lock)(crowd_gate(place));
        (void)GLIBC(pthread_mutex_unlock)(crowd_gate(place));
    }
}

#endif
