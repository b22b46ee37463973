/*
 * The first word of glibc's pthread_mutex_t, on which glibc's own code may be working too.
 *
 *    31  24 23   14 13  4     3        2       1       0
 *   +------+-------+-----+---------+-------+--------+------+
 *   |  0   | stamp |  0  | HANDOFF | FRONT | PARKED | held |     any word but 0 is held
 *   +------+-------+-----+---------+-------+--------+------+
 *
 * glibc's waiters exchange in a 2, which reads here as PARKED, and its unlock wakes one sleeper if
 * the word was above 1. So each side honours the other's debt of a wake-up. Its sleepers have no
 * timeout and use private futexes, so every release is atomic and every queue is private.
 */
#ifndef SPK_WORD_GLIBC_MUTEX_H
#define SPK_WORD_GLIBC_MUTEX_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef volatile uint32_t word_t;

#define WORD_HAS_UNTIMED_SLEEPERS
#define word_holder(word) arch_load(glibc_owner(word))

#include "word.h"

#include "handoffs.h"

#define GLIBC_HELD        1U
#define GLIBC_CONTENDED   2U
#define GLIBC_FLAG_SHIFT  1
#define GLIBC_STAMP_SHIFT 14

static inline volatile uint32_t *glibc_owner(word_t *word)
{
    return word + offsetof(pthread_mutex_t, __data.__owner) / sizeof *word;
}

static inline uint32_t glibc_flagged(unsigned flags, uint64_t now)
{
    const uint32_t stamp = flags & FLAG_PARKED ? stamp_at(now) >> STAMP_SHIFT : 0;
    return GLIBC_HELD | flags << GLIBC_FLAG_SHIFT | stamp << GLIBC_STAMP_SHIFT;
}

static inline unsigned glibc_flags(uint32_t bits)
{
    return bits >> GLIBC_FLAG_SHIFT & ALL_FLAGS;
}

static inline struct word_snapshot word_read(const word_t *word)
{
    struct word_snapshot seen = {arch_load(word), 0};
    if (seen.bits)
        seen.state = WORD_HELD | glibc_flags(seen.bits);
    else if (handoff_is_pending(word))
        seen.state = WORD_HANDOFF_PENDING;
    return seen;
}

static inline bool word_take_free(word_t *word)
{
    if (UNLIKELY(handoff_is_pending(word)) || (SPINPARK_READ_FIRST && arch_load(word)))
        return false;
    return arch_cas_acquire(word, 0, GLIBC_HELD);
}

static inline bool word_take(word_t *word, struct word_snapshot seen, uint32_t spinners,
                             unsigned flags, uint64_t now)
{
    (void)spinners;
    if (!arch_cas_acquire(word, seen.bits, glibc_flagged(flags, now)))
        return false;
    handoff_end(word);
    return true;
}

static inline bool word_set_flags(word_t *word, struct word_snapshot *seen, unsigned flags,
                                  uint64_t now)
{
    if (!(flags & ~seen->state))
        return true;
    const uint32_t flagged = glibc_flagged((seen->state & ALL_FLAGS) | flags, now);
    if (!arch_cas(word, seen->bits, flagged))
        return false;
    seen->bits = flagged;
    seen->state |= flags;
    return true;
}

static inline bool word_clear_flags(word_t *word, struct word_snapshot seen)
{
    return arch_cas(word, seen.bits, GLIBC_HELD);
}

static inline enum quick_release word_release_quickly(word_t *word)
{
    return LIKELY(arch_cas_release(word, GLIBC_HELD, 0)) ? QUICK_RELEASED : QUICK_DECLINED;
}

static inline unsigned word_release(word_t *word, struct word_snapshot seen, bool raced)
{
    (void)raced;
    if (seen.state & FLAG_HANDOFF)
        handoff_begin(word);
    return glibc_flags(arch_exchange_release(word, 0));
}

static inline uint64_t word_handoff_age(const word_t *word, struct word_snapshot seen, uint64_t now)
{
    (void)seen;
    return handoff_age(word, now);
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    const struct os_queue queue = {.word = word, .shared = false};
    (void)seen;
    return queue;
}

static inline volatile uint32_t *word_spinners(word_t *word, struct word_snapshot seen)
{
    (void)seen;
    return spk_spinners_cell(word);
}

#endif
