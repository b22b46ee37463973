/*
 * spinpark_t, on every CPU that has compare-and-swap. Zero is a free private lock.
 *
 *    31   22 21 16     15       14    13    8     7     6     4    3       2         1         0
 *   +-------+-----+---------+--------+-------+---------+-------+-----+--------+---------+--------+
 *   | stamp | old | COUNTED | READER | count | TRACKED | flags | OWE | SHARED | PENDING | LOCKED |
 *   +-------+-----+---------+--------+-------+---------+-------+-----+--------+---------+--------+
 *
 *   LOCKED       first attempts fail: the lock is held, or a handoff is pending
 *   PENDING      with LOCKED: a handoff is pending, so nobody holds it
 *   SHARED       set by spinpark_init() alone
 *   OWE, count   a shared lock's spinners (wait/spinners.h)
 *   TRACKED      the diagnostics know of this hold, so an inlined release must call the library.
 *                To version 1.0 it is a hint not to spin, which its releases clear.
 *   old          version 1.0's count of its own spinners, which owe no wake-up
 *   stamp        when a spinner last joined, PARKED was set, or the handoff began. In a word with
 *                none of those, it is how many more releases are to be atomic (wait/tuning.h).
 *
 * Shared locks live in files and meet older processes, and spinpark_inline.h puts LOCKED and SHARED
 * into callers. So these positions never change, and every operation on a shared lock preserves the
 * bits that it does not know.
 */
#ifndef SPK_WORD_NATIVE_H
#define SPK_WORD_NATIVE_H

#include <stddef.h>
#include <stdint.h>

typedef volatile uint32_t word_t;

#define WORD_REMEMBERS_COLLISIONS

#include "wait/slow_path.h"
#include "word.h"

#define NATIVE_LOCKED     1U
#define NATIVE_PENDING    2U
#define NATIVE_SHARED     4U
#define NATIVE_FLAG_SHIFT 4
#define NATIVE_FLAGS      ((uint32_t)ALL_FLAGS << NATIVE_FLAG_SHIFT)
#define NATIVE_READER     ((uint32_t)FLAG_READER << NATIVE_FLAG_SHIFT)
#define NATIVE_COUNTED    (1U << 15)
#define NATIVE_TRACKED    (1U << 7)
#define NATIVE_SPINNERS   (SPINNERS_COUNT | 63U << 16) /* of either version */

static inline void word_init(word_t *word, bool shared)
{
    arch_store_release(word, shared ? NATIVE_SHARED : 0);
}

static inline struct word_snapshot native_decode(uint32_t bits)
{
    struct word_snapshot seen = {bits, 0};
    if (bits & NATIVE_PENDING)
        seen.state = WORD_HANDOFF_PENDING;
    else if (bits & NATIVE_LOCKED)
        seen.state = WORD_HELD | (bits & (NATIVE_FLAGS | NATIVE_READER)) >> NATIVE_FLAG_SHIFT |
                     (bits & NATIVE_COUNTED ? FLAG_COUNTED : 0);
    return seen;
}

/* Keeps the old stamp while any spinner is counted. Only its age shows that a spinner has died, so
 * a fresh stamp would make a dead one look alive. */
static inline uint32_t native_stamped(uint32_t bits, uint32_t stamp)
{
    return bits & NATIVE_SPINNERS ? bits : (bits & ~STAMP_MASK) | stamp;
}

static inline uint32_t native_flagged(uint32_t bits, unsigned flags, uint64_t now)
{
    if (flags & ~(bits >> NATIVE_FLAG_SHIFT) & FLAG_PARKED)
        bits = native_stamped(bits, stamp_at(now));
    return bits | (flags & ~(unsigned)FLAG_COUNTED) << NATIVE_FLAG_SHIFT |
           (flags & FLAG_COUNTED ? NATIVE_COUNTED : 0);
}

static inline struct word_snapshot word_read(const word_t *word)
{
    return native_decode(arch_load(word));
}

static inline bool word_take_free(word_t *word)
{
    if (SPINPARK_READ_FIRST && (arch_load(word) & NATIVE_LOCKED))
        return false;
    return arch_test_and_set_acquire(word);
}

static inline bool word_take_after_collision(word_t *word, struct word_snapshot seen)
{
    const uint32_t releases = RELEASE_CAN_WIPE ? ATOMIC_RELEASES << STAMP_SHIFT : 0;
    return arch_cas_acquire(word, seen.bits, native_stamped(seen.bits | NATIVE_LOCKED, releases));
}

static inline bool word_take(word_t *word, struct word_snapshot seen, uint32_t spinners,
                             unsigned flags, uint64_t now)
{
    const uint32_t tracked = arch_load(&spk_slow_path) & SLOW_FOR_OWNERS ? NATIVE_TRACKED : 0;
    const uint32_t held = native_stamped((spinners & ~NATIVE_PENDING) | NATIVE_LOCKED | tracked, 0);
    return arch_cas_acquire(word, seen.bits, native_flagged(held, flags, now));
}

static inline bool word_set_flags(word_t *word, struct word_snapshot *seen, unsigned flags,
                                  uint64_t now)
{
    const uint32_t flagged = native_flagged(seen->bits, flags, now);
    if (flagged != seen->bits && !arch_cas(word, seen->bits, flagged))
        return false;
    *seen = native_decode(flagged);
    return true;
}

static inline bool word_clear_flags(word_t *word, struct word_snapshot seen)
{
    return arch_cas(word, seen.bits, seen.bits & ~NATIVE_FLAGS);
}

/* Releases atomically, and takes 1 from the stamp, which is not 0. Fails if the word has a flag or
 * a spinner. */
static inline bool native_release_counting_down(word_t *word, uint32_t bits)
{
    return (bits & ~(NATIVE_SHARED | STAMP_MASK)) == NATIVE_LOCKED &&
           arch_cas_release(word, bits, bits - NATIVE_LOCKED - (1U << STAMP_SHIFT));
}

static inline enum quick_release word_release_quickly(word_t *word)
{
    arch_prefetch_for_write(word); /* or a line that a rival took would be fetched twice */
    const uint32_t bits = arch_load(word);
    if (UNLIKELY((bits & ~NATIVE_SHARED) != NATIVE_LOCKED))
        return native_release_counting_down(word, bits) ? QUICK_RELEASED : QUICK_DECLINED;
    if (LIKELY(arch_cas_unlocked(word, bits, bits - NATIVE_LOCKED)))
        return QUICK_RELEASED;
    return RELEASE_CAN_WIPE ? QUICK_RACED : QUICK_DECLINED;
}

/*
 * Resets the count of spinners if its stamp is stale, or if `raced`: a failed unlocked release may
 * have undone a spinner's leaving. It may have wiped OWE too, so ask for a wake-up, unless the
 * setting PARK keeps waiters from sleeping on the word. A holder that won as a spinner skips the
 * test of the stamp, since reading the clock would lengthen its hold.
 */
static inline unsigned word_release(word_t *word, struct word_snapshot seen, bool raced)
{
    /* A private word has no count to repair, and a waiter whose flag was wiped times out. */
    raced = raced && (seen.bits & NATIVE_SHARED);
    for (;; seen = word_read(word)) {
        uint32_t released = seen.bits & ~(NATIVE_LOCKED | NATIVE_PENDING | NATIVE_FLAGS |
                                          NATIVE_READER | NATIVE_COUNTED | NATIVE_TRACKED);
        unsigned flags = seen.state & ALL_FLAGS;

        if (raced || ((released & NATIVE_SPINNERS) && !(seen.state & FLAG_COUNTED) &&
                      !spinners_awake(released, spk_os_now()))) {
            flags |= (raced && parks_in_kernel()) || (released & SPINNERS_OWE) ? FLAG_PARKED : 0;
            released &= ~(NATIVE_SPINNERS | SPINNERS_OWE);
        }
        if (flags & FLAG_HANDOFF)
            released =
                native_stamped(released, stamp_at(spk_os_now())) | NATIVE_LOCKED | NATIVE_PENDING;
        else
            released = native_stamped(released, 0);
        if (arch_cas_release(word, seen.bits, released))
            return flags;
    }
}

/* While spinners are awake the stamp is theirs, so the handoff counts as new. Version 1.0 does not
 * stamp a handoff, so without a stamp the age is unknown. */
static inline uint64_t word_handoff_age(const word_t *word, struct word_snapshot seen, uint64_t now)
{
    (void)word;
    if (spinners_awake(seen.bits, now))
        return 0;
    return seen.bits & STAMP_MASK ? stamp_age(seen.bits, now) : NEVER;
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    const struct os_queue queue = {.word = word, .shared = (seen.bits & NATIVE_SHARED) != 0};
    return queue;
}

static inline volatile uint32_t *word_spinners(word_t *word, struct word_snapshot seen)
{
    return seen.bits & NATIVE_SHARED ? word : &spinners_entry_of(word)->spinners;
}

#endif
