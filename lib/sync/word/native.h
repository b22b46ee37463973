/*
 * spinpark_t, on every CPU that has compare-and-swap. Zero is a free private lock.
 *
 *    31           16 15     8 7      4    3       2        1        0
 *   +---------------+--------+--------+-------+--------+--------+--------+
 *   |     seats     |   0    | marks  |   0   | SHARED | VACANT | CLOSED |
 *   +---------------+--------+--------+-------+--------+--------+--------+
 *
 *   CLOSED  first attempts fail: the lock is held, or kept
 *   VACANT  with CLOSED: kept, so nobody holds it
 *   SHARED  set by spinpark_init() alone
 *   seats   shared locks only (seats.h)
 *
 * Shared locks live in files and meet older processes, so these positions never change, and every
 * operation on a shared lock preserves the bits that it does not know.
 */
#ifndef SPK_WORD_NATIVE_H
#define SPK_WORD_NATIVE_H

#include <stddef.h>
#include <stdint.h>

typedef volatile uint32_t word_t;

#include "word.h"

#define NATIVE_CLOSED     1U
#define NATIVE_VACANT     2U
#define NATIVE_SHARED     4U
#define NATIVE_MARK_SHIFT 4
#define NATIVE_MARKS      ((uint32_t)ALL_FLAGS << NATIVE_MARK_SHIFT)

static inline void word_init(word_t *word, bool shared)
{
    arch_store_release(word, shared ? NATIVE_SHARED : 0);
}

static inline struct word_snapshot native_decode(uint32_t bits)
{
    struct word_snapshot seen = {bits, 0};
    if (bits & NATIVE_VACANT)
        seen.state = WORD_HANDOFF_PENDING;
    else if (bits & NATIVE_CLOSED)
        seen.state = WORD_HELD | (bits & NATIVE_MARKS) >> NATIVE_MARK_SHIFT;
    return seen;
}

static inline struct word_snapshot word_read(const word_t *word)
{
    return native_decode(arch_load(word));
}

static inline bool word_take_free(word_t *word)
{
    if (SPINPARK_READ_FIRST && (arch_load(word) & NATIVE_CLOSED))
        return false;
    return arch_test_and_set_acquire(word);
}

static inline bool word_take(word_t *word, struct word_snapshot seen, unsigned marks)
{
    const uint32_t held = (seen.bits & ~NATIVE_VACANT) | NATIVE_CLOSED;
    return arch_cas_acquire(word, seen.bits, held | marks << NATIVE_MARK_SHIFT);
}

static inline bool word_mark(word_t *word, struct word_snapshot *seen, unsigned marks)
{
    const uint32_t marked = seen->bits | marks << NATIVE_MARK_SHIFT;
    if (marked != seen->bits && !arch_cas(word, seen->bits, marked))
        return false;
    *seen = native_decode(marked);
    return true;
}

static inline bool word_unmark(word_t *word, struct word_snapshot seen)
{
    return arch_cas(word, seen.bits, seen.bits & ~NATIVE_MARKS);
}

static inline bool word_allows_plain_release(struct word_snapshot seen)
{
    return !(seen.bits & NATIVE_SHARED);
}

static inline bool word_release_unmarked(word_t *word)
{
    const uint32_t rest = arch_load(word) - NATIVE_CLOSED;
    const uint32_t released = computed(rest);
    if (UNLIKELY(rest))
        return rest == NATIVE_SHARED && arch_cas_release(word, rest | NATIVE_CLOSED, rest);
    arch_store_release(word, released);
    return true;
}

static inline unsigned word_release(word_t *word, struct word_snapshot seen)
{
    if (!(seen.bits & NATIVE_SHARED) && !(seen.state & FLAG_HANDOFF))
        return native_decode(arch_exchange_release(word, 0)).state & ALL_FLAGS;

    for (;; seen = word_read(word)) {
        uint32_t released = seen.bits & ~(NATIVE_CLOSED | NATIVE_VACANT | NATIVE_MARKS);
        if (seen.state & FLAG_HANDOFF)
            released |= NATIVE_CLOSED | NATIVE_VACANT;
        if (arch_cas_release(word, seen.bits, released))
            return seen.state & ALL_FLAGS;
    }
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    const struct os_queue queue = {.word = word, .shared = (seen.bits & NATIVE_SHARED) != 0};
    return queue;
}

static inline volatile uint32_t *word_seats(word_t *word, struct word_snapshot seen)
{
    return seen.bits & NATIVE_SHARED ? word : NULL;
}

#endif
