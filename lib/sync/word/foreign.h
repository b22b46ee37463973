/*
 * One of libc's own locks, on which libc's code may be working too. An idle one is exactly libc's
 * free value, so spinners and pending handoffs are in this process's tables. The flags and a stamp
 * are an offset from its held value. libc.h and glibc_mutex.h define the FOREIGN_ constants.
 */
#ifndef SPK_WORD_FOREIGN_H
#define SPK_WORD_FOREIGN_H

#include <stdint.h>

typedef volatile uint32_t word_t;

#include "word.h"

#undef WORD_SHOWS_HANDOFF
#define WORD_SHOWS_HANDOFF false

#define FOREIGN_COUNTS_DOWN (FOREIGN_FREE == 1)
#define FOREIGN_STAMP_SHIFT 14

static inline void word_init(word_t *word)
{
    arch_store_release(word, FOREIGN_FREE);
}

static inline uint32_t foreign_flagged(unsigned flags, uint64_t now)
{
    const uint32_t stamp = flags & FLAG_PARKED ? stamp_at(now) >> STAMP_SHIFT : 0;
    const uint32_t offset = (uint32_t)flags << FOREIGN_FLAG_SHIFT | stamp << FOREIGN_STAMP_SHIFT;
    return FOREIGN_COUNTS_DOWN ? FOREIGN_HELD - offset : FOREIGN_HELD + offset;
}

static inline unsigned foreign_state(uint32_t bits)
{
    const uint32_t offset = FOREIGN_COUNTS_DOWN ? 0 - bits : bits;
    if (FOREIGN_COUNTS_DOWN ? (int32_t)bits > 0 : bits == FOREIGN_FREE)
        return 0;
    return WORD_HELD | (offset >> FOREIGN_FLAG_SHIFT & (ALL_FLAGS | FLAG_COUNTED));
}

/* The kernel cannot wait on a misaligned word, and a store to it can tear around a flag. */
static inline struct word_snapshot word_read(const word_t *word)
{
    struct word_snapshot seen = {arch_load(word), 0};
    seen.state = foreign_state(seen.bits);
    if (seen.state && (uintptr_t)word % sizeof *word)
        seen.state = WORD_HELD | WORD_UNFLAGGABLE;
    if (!seen.state && handoff_is_pending(word))
        seen.state = WORD_HANDOFF_PENDING;
    return seen;
}

/* A failed attempt that changed the word would make other waiters' futex waits return at once. */
static inline bool word_take_free(word_t *word)
{
    if (UNLIKELY(handoff_is_pending(word)) ||
        (SPINPARK_READ_FIRST && arch_load(word) != FOREIGN_FREE))
        return false;
    return arch_cas_acquire(word, FOREIGN_FREE, FOREIGN_HELD);
}

static inline bool word_take(word_t *word, struct word_snapshot seen, uint32_t spinners,
                             unsigned flags, uint64_t now)
{
    (void)spinners;
    return arch_cas_acquire(word, seen.bits, foreign_flagged(flags, now));
}

static inline bool word_set_flags(word_t *word, struct word_snapshot *seen, unsigned flags,
                                  uint64_t now)
{
    if (!(flags & ~seen->state))
        return true;
    const uint32_t flagged =
        foreign_flagged((seen->state & (ALL_FLAGS | FLAG_COUNTED)) | flags, now);
    if (!arch_cas(word, seen->bits, flagged))
        return false;
    seen->bits = flagged;
    seen->state |= flags;
    return true;
}

static inline bool word_clear_flags(word_t *word, struct word_snapshot seen)
{
    return arch_cas(word, seen.bits, foreign_flagged(seen.state & FLAG_COUNTED, 0));
}

/* Never QUICK_RACED: there is no count to repair, and a watcher makes up for a wiped flag. */
static inline enum quick_release word_release_quickly(word_t *word)
{
    return LIKELY(arch_cas_unlocked(word, FOREIGN_HELD, FOREIGN_FREE)) ? QUICK_RELEASED
                                                                       : QUICK_DECLINED;
}

static inline unsigned word_release(word_t *word, struct word_snapshot seen, bool raced)
{
    (void)seen, (void)raced;
    return foreign_state(arch_exchange_release(word, FOREIGN_FREE)) & ALL_FLAGS;
}

static inline uint64_t word_handoff_age(const word_t *word, struct word_snapshot seen, uint64_t now)
{
    (void)seen;
    return handoff_age(word, now);
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    (void)seen;
    return (struct os_queue){.word = word, .shared = FOREIGN_IS_SHARED};
}

static inline volatile uint32_t *word_spinners(word_t *word, struct word_snapshot seen)
{
    (void)seen;
    return &spinners_entry_of(word)->spinners;
}

#endif
