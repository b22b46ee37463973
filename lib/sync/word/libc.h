/*
 * pthread_spinlock_t in libc's own encoding, which programs store by hand and libc's code may be
 * using at the same time. The build defines LIBC_FREE and LIBC_HELD:
 *
 *                  free            held            flags (bits 24-26) and stamp (14-23)
 *   glibc on x86   1 (any > 0)     0 (any <= 0)    subtracted, far above libc's decrements
 *   other glibc    0               1 (any other)   added
 *   musl           0               EBUSY           added
 *
 * An idle lock is exactly LIBC_FREE, so spinners and pending handoffs are in this process's tables.
 */
#ifndef SPK_WORD_LIBC_H
#define SPK_WORD_LIBC_H

#include <stddef.h>
#include <stdint.h>

typedef volatile uint32_t word_t;

#include "word.h"

#include "handoffs.h"

#define LIBC_COUNTS_DOWN (LIBC_FREE == 1)
#define LIBC_FLAG_SHIFT  24
#define LIBC_STAMP_SHIFT 14

static inline uint32_t libc_flagged(unsigned flags, uint64_t now)
{
    const uint32_t stamp = flags & FLAG_PARKED ? stamp_at(now) >> STAMP_SHIFT : 0;
    const uint32_t offset = (uint32_t)flags << LIBC_FLAG_SHIFT | stamp << LIBC_STAMP_SHIFT;
    return LIBC_COUNTS_DOWN ? LIBC_HELD - offset : LIBC_HELD + offset;
}

static inline unsigned libc_state(uint32_t bits)
{
    if (LIBC_COUNTS_DOWN ? (int32_t)bits > 0 : bits == LIBC_FREE)
        return 0;
    return WORD_HELD | ((LIBC_COUNTS_DOWN ? 0 - bits : bits) >> LIBC_FLAG_SHIFT & ALL_FLAGS);
}

static inline void word_init(word_t *word)
{
    arch_store_release(word, LIBC_FREE);
}

/* For init and destroy. */
static inline void word_forget(const word_t *word)
{
    handoff_end(word);
}

static inline struct word_snapshot word_read(const word_t *word)
{
    struct word_snapshot seen = {arch_load(word), 0};
    seen.state = libc_state(seen.bits);
    if (!seen.state && handoff_is_pending(word))
        seen.state = WORD_HANDOFF_PENDING;
    /* The kernel cannot wait on a misaligned word, and a store to it can tear around a flag. */
    else if (seen.state && (uintptr_t)word % sizeof *word)
        seen.state = WORD_HELD | WORD_SEALED;
    return seen;
}

/* Not libc's decrement: a failure that changed the word would keep others from falling asleep. */
static inline bool word_take_free(word_t *word)
{
    if (UNLIKELY(handoff_is_pending(word)) || (SPINPARK_READ_FIRST && arch_load(word) != LIBC_FREE))
        return false;
    return arch_cas_acquire(word, LIBC_FREE, LIBC_HELD);
}

static inline bool word_take(word_t *word, struct word_snapshot seen, uint32_t spinners,
                             unsigned flags, uint64_t now)
{
    (void)spinners;
    if (!arch_cas_acquire(word, seen.bits, libc_flagged(flags, now)))
        return false;
    handoff_end(word);
    return true;
}

static inline bool word_set_flags(word_t *word, struct word_snapshot *seen, unsigned flags,
                                  uint64_t now)
{
    if (!(flags & ~seen->state))
        return true;
    const uint32_t flagged = libc_flagged((seen->state & ALL_FLAGS) | flags, now);
    if (!arch_cas(word, seen->bits, flagged))
        return false;
    seen->bits = flagged;
    seen->state |= flags;
    return true;
}

static inline bool word_clear_flags(word_t *word, struct word_snapshot seen)
{
    return arch_cas(word, seen.bits, LIBC_HELD);
}

/* The word holds only flags, and their watchers cover a race. */
static inline enum quick_release word_release_quickly(word_t *word)
{
    return LIKELY(arch_cas_unlocked(word, LIBC_HELD, LIBC_FREE)) ? QUICK_RELEASED : QUICK_DECLINED;
}

static inline unsigned word_release(word_t *word, struct word_snapshot seen, bool raced)
{
    (void)raced;
    if (seen.state & FLAG_HANDOFF)
        handoff_begin(word);
    return libc_state(arch_exchange_release(word, LIBC_FREE)) & ALL_FLAGS;
}

static inline uint64_t word_handoff_age(const word_t *word, struct word_snapshot seen, uint64_t now)
{
    (void)seen;
    return handoff_age(word, now);
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    /* Always shared: glibc ignores `pshared`, so programs pass PRIVATE for shared memory. */
    const struct os_queue queue = {.word = word, .shared = true};
    (void)seen;
    return queue;
}

static inline volatile uint32_t *word_spinners(word_t *word, struct word_snapshot seen)
{
    (void)seen;
    return spk_spinners_cell(word);
}

#endif
