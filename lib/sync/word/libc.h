/*
 * pthread_spinlock_t in libc's own encoding, which programs store by hand and libc's code may be
 * using at the same time. The build defines LIBC_FREE and LIBC_HELD:
 *
 *                  free            held            marks
 *   glibc on x86   1 (any > 0)     0 (any <= 0)    subtracted, far above libc's decrements
 *   other glibc    0               1 (any other)   added
 *   musl           0               EBUSY           added
 *
 * An idle lock is exactly LIBC_FREE, so the word cannot say "kept": a table in this process does.
 */
#ifndef SPK_WORD_LIBC_H
#define SPK_WORD_LIBC_H

#include <stddef.h>
#include <stdint.h>

typedef volatile uint32_t word_t;

#include "base/bits.h"
#include "base/checkers.h"
#include "wait/release_flags.h"
#include "wait/slow_path.h"
#include "word.h"

#define LIBC_COUNTS_DOWN (LIBC_FREE == 1)
#define LIBC_MARK_SHIFT  24

/* The lock that is being kept, by hash. A stale entry costs one waiter a nap and, until then, takes
 * every lock off the fast path (care.h). */
static volatile uintptr_t libc_kept[DETOUR_CELLS];
RACES_BY_DESIGN(libc_kept);

static inline bool libc_is_kept(const word_t *word)
{
    return arch_load_wide(&libc_kept[detour_index(word)]) == (uintptr_t)word;
}

static inline void libc_keep(const word_t *word)
{
    volatile uintptr_t *kept = &libc_kept[detour_index(word)];
    const uintptr_t other = arch_load_wide(kept);

    count_up(&spk_slow_path, SLOW_KEPT_LOCKS);
    if (!arch_cas_wide(kept, other, (uintptr_t)word) || other)
        count_down(&spk_slow_path, SLOW_KEPT_LOCKS);
}

static inline void libc_stop_keeping(const word_t *word)
{
    if (libc_is_kept(word) && arch_cas_wide(&libc_kept[detour_index(word)], (uintptr_t)word, 0))
        count_down(&spk_slow_path, SLOW_KEPT_LOCKS);
}

static inline uint32_t libc_marked(unsigned marks)
{
    const uint32_t offset = (uint32_t)marks << LIBC_MARK_SHIFT;
    return LIBC_COUNTS_DOWN ? LIBC_HELD - offset : LIBC_HELD + offset;
}

static inline unsigned libc_state(uint32_t bits)
{
    if (LIBC_COUNTS_DOWN ? (int32_t)bits > 0 : bits == LIBC_FREE)
        return 0;
    return WORD_HELD | ((LIBC_COUNTS_DOWN ? 0 - bits : bits) >> LIBC_MARK_SHIFT & ALL_FLAGS);
}

static inline void word_init(word_t *word)
{
    libc_stop_keeping(word);
    arch_store_release(word, LIBC_FREE);
}

static inline struct word_snapshot word_read(const word_t *word)
{
    struct word_snapshot seen = {arch_load(word), 0};
    seen.state = libc_state(seen.bits);
    if (!seen.state && libc_is_kept(word))
        seen.state = WORD_HANDOFF_PENDING;
    /* The kernel cannot wait on a misaligned word, and a store to it can tear around a mark. */
    else if (seen.state && (uintptr_t)word % sizeof *word)
        seen.state = WORD_HELD | WORD_SEALED;
    return seen;
}

static inline bool word_take_free(word_t *word)
{
    if (SPINPARK_READ_FIRST && arch_load(word) != LIBC_FREE)
        return false;
#if LIBC_COUNTS_DOWN && defined(ARCH_DECREMENTS)
    return arch_decrement_acquire(word); /* as libc does, so a failure leaves the marks alone */
#else
    return arch_cas_acquire(word, LIBC_FREE, LIBC_HELD);
#endif
}

static inline bool word_take(word_t *word, struct word_snapshot seen, unsigned marks)
{
    if (!arch_cas_acquire(word, seen.bits, libc_marked(marks)))
        return false;
    libc_stop_keeping(word);
    return true;
}

static inline bool word_mark(word_t *word, struct word_snapshot *seen, unsigned marks)
{
    if (!(marks & ~seen->state))
        return true;
    const uint32_t marked = libc_marked((seen->state & ALL_FLAGS) | marks);
    if (!arch_cas(word, seen->bits, marked))
        return false;
    seen->bits = marked;
    seen->state |= marks;
    return true;
}

static inline bool word_unmark(word_t *word, struct word_snapshot seen)
{
    return arch_cas(word, seen.bits, LIBC_HELD);
}

static inline bool word_allows_plain_release(struct word_snapshot seen)
{
    (void)seen;
    return true;
}

static inline bool word_release_unmarked(word_t *word)
{
    const uint32_t rest = arch_load(word) - LIBC_HELD;
    const uint32_t released = computed(rest) + LIBC_FREE;
    if (UNLIKELY(rest))
        return false;
    arch_store_release(word, released);
    return true;
}

static inline unsigned word_release(word_t *word, struct word_snapshot seen)
{
    if (seen.state & FLAG_HANDOFF)
        libc_keep(word);
    return libc_state(arch_exchange_release(word, LIBC_FREE)) & ALL_FLAGS;
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    /* Always shared: glibc ignores `pshared`, so programs pass PRIVATE for shared memory. */
    const struct os_queue queue = {.word = word, .shared = true};
    (void)seen;
    return queue;
}

static inline volatile uint32_t *word_seats(word_t *word, struct word_snapshot seen)
{
    (void)word;
    (void)seen;
    return NULL;
}

#endif
