/*
 * What a thread remembers from one collision to the next, which decides how it begins a wait:
 *
 *   at once      it polls, since the lock usually comes back within a cache miss or two
 *   backing off  the lock's cache line has been bouncing, so it lets the holder run alone
 *   in a crowd   it has lately met other spinners, so it joins them before it polls
 *
 * Threads that share a shard only garble each other's hints.
 */
#ifndef SPK_BACKOFF_H
#define SPK_BACKOFF_H

#include "base/compiler.h"
#include "base/shard.h"
#include "wait.h"

struct backoff {
    volatile uint32_t crowded_waits; /* that are left */
    volatile uint32_t collisions;    /* since it last called spk_line_is_bouncing() */
    volatile uint32_t backoffs;      /* collisions to back off at before the next call, or 0 */
    volatile uint32_t has_own_cpu;   /* no other waiter yielded there during its latest yield */
    char padding[SHARD_BYTES - 4 * sizeof(uint32_t)];
};

extern INTERNAL struct backoff spk_backoffs[SHARDS];

static inline struct backoff *own_backoff(void)
{
    return &spk_backoffs[own_shard()];
}

/* Counts a collision. Returns how many brief polls the thread should make. */
static inline int polls_after_collision(void)
{
    struct backoff *own = own_backoff();
    const bool polls_at_once = own_add(&own->collisions, 1) < JUDGE_EVERY &&
                               !arch_load(&own->crowded_waits) && !arch_load(&own->backoffs);
    return polls_at_once ? wait_brief_polls() : 0;
}

/* Whether other threads keep the line so busy that polling it is mostly cache misses. */
bool spk_line_is_bouncing(const volatile uint32_t *word);

#endif
