/*
 * pthread_spinlock_t in libc's own encoding, which programs store by hand and libc's code may be
 * using at the same time. The build defines LIBC_FREE and LIBC_HELD:
 *
 *                  free            held            flags (bits 24-27) and stamp (14-23)
 *   glibc on x86   1 (any > 0)     0 (any <= 0)    subtracted, far above libc's decrements
 *   other glibc    0               1 (any other)   added
 *   musl           0               EBUSY           added
 */
#ifndef SPK_WORD_LIBC_H
#define SPK_WORD_LIBC_H

#include <stddef.h>
#include <stdint.h>

typedef volatile uint32_t word_t;

#include "word.h"

#define FOREIGN_FREE LIBC_FREE
#define FOREIGN_HELD LIBC_HELD

#define LIBC_COUNTS_DOWN (LIBC_FREE == 1)
#define LIBC_FLAG_SHIFT  24
#define LIBC_STAMP_SHIFT 14

static inline uint32_t foreign_flagged(unsigned flags, uint64_t now)
{
    const uint32_t stamp = flags & FLAG_PARKED ? stamp_at(now) >> STAMP_SHIFT : 0;
    const uint32_t offset = (uint32_t)flags << LIBC_FLAG_SHIFT | stamp << LIBC_STAMP_SHIFT;
    return LIBC_COUNTS_DOWN ? LIBC_HELD - offset : LIBC_HELD + offset;
}

static inline unsigned foreign_state(uint32_t bits)
{
    if (LIBC_COUNTS_DOWN ? (int32_t)bits > 0 : bits == LIBC_FREE)
        return 0;
    return WORD_HELD |
           ((LIBC_COUNTS_DOWN ? 0 - bits : bits) >> LIBC_FLAG_SHIFT & (ALL_FLAGS | FLAG_COUNTED));
}

#include "foreign.h"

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
    struct word_snapshot seen = foreign_read(word);
    /* The kernel cannot wait on a misaligned word, and a store to it can tear around a flag. */
    if ((seen.state & WORD_HELD) && (uintptr_t)word % sizeof *word)
        seen.state = WORD_HELD | WORD_UNFLAGGABLE;
    return seen;
}

/* Never QUICK_RACED: this word has no count to repair, and a waiter whose flag is wiped times out.
 */
static inline enum quick_release word_release_quickly(word_t *word)
{
    return LIKELY(arch_cas_unlocked(word, LIBC_HELD, LIBC_FREE)) ? QUICK_RELEASED : QUICK_DECLINED;
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    /* Always shared: glibc ignores `pshared`, so programs pass PRIVATE for shared memory. */
    const struct os_queue queue = {.word = word, .shared = true};
    (void)seen;
    return queue;
}

#endif
