/*
 * A writer that has waited in vain for a lock's readers can make the other writers of its process
 * rest. They do so until it is back, so that it keeps its turn and its rounds go on growing. An
 * entry is a hint, and expires in case its writer vanishes.
 */
#ifndef SPK_RESTS_H
#define SPK_RESTS_H

#include "os/copies.h"
#include "stamp.h"
#include "wait.h"

static inline struct rest *rest_of(const volatile void *lock)
{
    return &spk_common->rests[hash_bits((uintptr_t)lock, REST_HASH_BITS)];
}

static inline void rest_begin(const volatile void *lock, const struct wait *wait, uint64_t length)
{
    struct rest *rest = rest_of(lock);

    arch_store(&rest->waits_since, ticks_at(wait_now(wait) - wait_elapsed(wait)));
    arch_store(&rest->ends_after, ticks_at(wait_elapsed(wait) + length));
    arch_store_wide(&rest->wait, (uintptr_t)wait);
    arch_store_wide(&rest->lock, (uintptr_t)lock);
}

/* A writer that has waited a round longer takes the turn instead. */
static inline bool must_rest(const volatile void *lock, const struct wait *wait)
{
    const struct rest *rest = rest_of(lock);
    const uint64_t has_waited = ticks_age(arch_load(&rest->waits_since), wait_now(wait));

    return arch_load_wide(&rest->lock) == (uintptr_t)lock &&
           ticks_at(has_waited) < arch_load(&rest->ends_after) &&
           has_waited + STEP_BACK_AFTER > wait_elapsed(wait);
}

/* Does nothing unless this waiter began it. */
static inline void rest_end(const volatile void *lock, const struct wait *wait)
{
    if (arch_load_wide(&rest_of(lock)->wait) == (uintptr_t)wait)
        arch_store_wide(&rest_of(lock)->lock, 0);
}

#endif
