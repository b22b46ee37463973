/*
 * The first word of glibc's pthread_mutex_t, on which glibc's own code may be working too.
 *
 *    31  24 23   14 13  4     3        2       1       0
 *   +------+-------+-----+---------+-------+--------+------+
 *   |  0   | stamp |  0  | HANDOFF | FRONT | PARKED | held |     any word but 0 is held
 *   +------+-------+-----+---------+-------+--------+------+
 *
 * glibc's waiters exchange in a 2, which reads here as PARKED, and its unlock wakes one sleeper if
 * the word was above 1. So each side makes the wake-ups that the other owes. Its sleepers have no
 * timeout and use private futexes, so every release is atomic and every queue is private.
 */
#ifndef SPK_WORD_GLIBC_MUTEX_H
#define SPK_WORD_GLIBC_MUTEX_H

#include "glibc/mutex.h"

#include <stddef.h>

typedef volatile uint32_t word_t;

#define WORD_HAS_UNTIMED_SLEEPERS
#define word_holder(word) arch_load(glibc_owner(word))

#include "word.h"

#define GLIBC_FLAG_SHIFT  1
#define GLIBC_STAMP_SHIFT 14

#define FOREIGN_FREE 0U
#define FOREIGN_HELD GLIBC_HELD

static inline volatile uint32_t *glibc_owner(word_t *word)
{
    return word + offsetof(pthread_mutex_t, __data.__owner) / sizeof *word;
}

static inline uint32_t foreign_flagged(unsigned flags, uint64_t now)
{
    const uint32_t stamp = flags & FLAG_PARKED ? stamp_at(now) >> STAMP_SHIFT : 0;
    return GLIBC_HELD | flags << GLIBC_FLAG_SHIFT | stamp << GLIBC_STAMP_SHIFT;
}

static inline unsigned foreign_state(uint32_t bits)
{
    return bits ? WORD_HELD | (bits >> GLIBC_FLAG_SHIFT & ALL_FLAGS) : 0;
}

#include "foreign.h"

static inline struct word_snapshot word_read(const word_t *word)
{
    return foreign_read(word);
}

static inline enum quick_release word_release_quickly(word_t *word)
{
    return LIKELY(arch_cas_release(word, GLIBC_HELD, 0)) ? QUICK_RELEASED : QUICK_DECLINED;
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    const struct os_queue queue = {.word = word, .shared = false};
    (void)seen;
    return queue;
}

#endif
