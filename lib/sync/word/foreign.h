/*
 * What the encodings of libc's own locks have in common. An idle lock is exactly libc's free value,
 * so spinners and pending handoffs are in this process's tables. The encoding first defines:
 *
 *   FOREIGN_FREE, FOREIGN_HELD    the words of a free lock, and of a held one without flags
 *   foreign_flagged(flags, now)   that of a held lock with these
 *   foreign_state(bits)           0, or WORD_HELD and the flags
 */
#ifndef SPK_WORD_FOREIGN_H
#define SPK_WORD_FOREIGN_H

#undef WORD_SHOWS_HANDOFF
#define WORD_SHOWS_HANDOFF false

static inline struct word_snapshot foreign_read(const word_t *word)
{
    struct word_snapshot seen = {arch_load(word), 0};
    seen.state = foreign_state(seen.bits);
    if (!seen.state && handoff_is_pending(word))
        seen.state = WORD_HANDOFF_PENDING;
    return seen;
}

/* Uses compare-and-swap, because a failed attempt that changed the word would make other waiters'
 * futex waits return at once. */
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

static inline volatile uint32_t *word_spinners(word_t *word, struct word_snapshot seen)
{
    (void)seen;
    return &spinners_entry_of(word)->spinners;
}

#endif
