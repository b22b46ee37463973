/* The words for a stuck lock, which a waiter prints itself or `spinpark record` prints for it. */
#ifndef SPK_STUCK_MESSAGE_H
#define SPK_STUCK_MESSAGE_H

#include "base/arithmetic.h"
#include "base/text.h"
#include "spinpark.h"

#include <stdbool.h>

static inline void stuck_add_holder(struct text *text, const spinpark_stuck_t *stuck)
{
    const unsigned long long holder = stuck->holder;

    if (stuck->holder_state == SPINPARK_HOLDER_UNKNOWN)
        spk_text_add(text, "the holder is unknown (was it never initialised, is it locked twice, "
                           "or has the holder died?)");
    else if (stuck->holder_state == SPINPARK_HOLDER_DEAD)
        spk_text_add(text, "the holder is thread %llu, which died without unlocking", holder);
    else if (stuck->holder == stuck->waiter)
        spk_text_add(text, "the holder is thread %llu itself (is it locked twice?)", holder);
    else
        spk_text_add(text, "the holder is thread %llu, which is alive (deadlocked or slow?)",
                     holder);
}

static inline void stuck_add_diagnosis(struct text *text, const spinpark_stuck_t *stuck,
                                       bool aborts)
{
    spk_text_add(text, "lock %p is stuck: ", (void *)(uintptr_t)stuck->lock);
    stuck_add_holder(text, stuck);
    if (aborts)
        spk_text_add(text, "; `spinpark why CORE` tells more");
    else
        spk_text_add(text, "; `spinpark why %llu` tells more", (unsigned long long)stuck->waiter);
}

static inline void stuck_add_waiter(struct text *text, const spinpark_stuck_t *stuck)
{
    spk_text_add(text, "; thread %llu has waited ", (unsigned long long)stuck->waiter);
    spk_text_add_time(text, stuck->waited - stuck->waited % MILLISECOND);
}

/* A wait is counted in slices of STUCK_AFTER, so that a stop of the process adds little to it. */
static inline uint64_t stuck_slice(uint64_t patience)
{
    return min_u64(max_u64(patience / 16, MILLISECOND), 250 * MILLISECOND);
}

#endif
