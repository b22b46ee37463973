/*
 * Pending handoffs, for locks whose idle word must be exactly libc's. Only this process sees them.
 * An entry names one lock, so a stale one affects no other, and its stamp tells that it is stale.
 */
#ifndef SPK_WORD_HANDOFFS_H
#define SPK_WORD_HANDOFFS_H

#include "base/checkers.h"
#include "base/compiler.h"
#include "os/os.h"
#include "wait/stamp.h"

#define HANDOFF_INDEX_BITS 8

static struct handoff {
    volatile uintptr_t word;
    volatile uint32_t stamp;
} handoffs[1 << HANDOFF_INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(handoffs);

static inline struct handoff *handoff_of(const volatile void *word)
{
    return &handoffs[hash_bits((uintptr_t)word, HANDOFF_INDEX_BITS)];
}

static inline bool handoff_is_pending(const volatile void *word)
{
    return arch_load_wide(&handoff_of(word)->word) == (uintptr_t)word;
}

/* For the holder, whose release publishes it. It displaces any other lock's with the same hash. */
static inline void handoff_begin(const volatile void *word)
{
    arch_store(&handoff_of(word)->stamp, stamp_at(spk_os_now()));
    arch_store_wide(&handoff_of(word)->word, (uintptr_t)word);
}

static inline void handoff_end(const volatile void *word)
{
    if (handoff_is_pending(word))
        arch_store_wide(&handoff_of(word)->word, 0);
}

static inline uint64_t handoff_age(const volatile void *word, uint64_t now)
{
    return stamp_age(arch_load(&handoff_of(word)->stamp), now);
}

#endif
