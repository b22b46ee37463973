/*
 * spinpark_t on PA-RISC, whose only atomic is load-and-clear. A spinlock gives the exclusion, and
 * all else is loads and stores of separate words:
 *
 *   turn      written by the holder alone, and different for every hold. Sleepers wait on it.
 *   sleepers  FLAG_PARKED. Waiters only set it, so none can undo another; the holder clears it.
 *   hints     the other flags, tagged with the turn that they are about. They may be lost.
 *
 *     releaser                        waiter
 *     store turn: not OPEN            store sleepers
 *     fence               <---->      fence
 *     load sleepers                   sleep if the turn is the same
 *     open the spinlock, then wake
 *
 * At each end of a hold, the spinlock is briefly held while the turn is not OPEN. The lock cannot
 * be flagged then. Shared locks live in files and meet older processes, so this layout never
 * changes.
 */
#ifndef SPK_WORD_LDCW_H
#define SPK_WORD_LDCW_H

#include "os/spinlock.h"
#include "os/waiter_id.h"

#include <stddef.h>

typedef struct {
    volatile uint32_t spinlock[SPINLOCK_WORDS];
    volatile uint32_t turn;
    volatile uint32_t sleepers;
    volatile uint32_t hints;
    volatile uint32_t shared;   /* set by spinpark_init() alone */
    volatile uint32_t spinners; /* shared locks only (wait/spinners.h) */
    struct waiter_id waiter_id;
} word_t;

#include "word.h"

#define TURN_OPEN    1U /* held, and its release will see a flag made now */
#define TURN_PENDING 2U
#define TURN_STEP    4U

#define HINT_TAG_SHIFT 8

static inline void word_init(word_t *word, bool shared)
{
    const word_t idle = {.spinlock = {SPINLOCK_INIT}, .shared = shared};
    *word = idle;
    arch_fence(); /* pairs with the first spinlock_try() */
}

static inline uint32_t ldcw_next_turn(const word_t *word, uint32_t flags)
{
    return (arch_load(&word->turn) / TURN_STEP + 1) * TURN_STEP + flags;
}

static inline unsigned ldcw_hints(const word_t *word, uint32_t turn)
{
    const uint32_t untagged = arch_load(&word->hints) ^ turn << HINT_TAG_SHIFT;
    return untagged >> HINT_TAG_SHIFT ? 0 : untagged & ALL_FLAGS;
}

static inline void ldcw_add_flags(word_t *word, uint32_t turn, unsigned flags)
{
    const unsigned hints = flags & (FLAG_FRONT | FLAG_HANDOFF); /* a hint cannot say READER */
    if (hints)
        arch_store(&word->hints, turn << HINT_TAG_SHIFT | ldcw_hints(word, turn) | hints);
    if (flags & FLAG_PARKED)
        arch_store(&word->sleepers, FLAG_PARKED);
}

static inline struct word_snapshot word_read(const word_t *word)
{
    struct word_snapshot seen = {arch_load(&word->turn), 0};
    if (seen.bits & TURN_OPEN)
        seen.state = WORD_HELD | arch_load(&word->sleepers) | ldcw_hints(word, seen.bits);
    else if (!spinlock_is_free(word->spinlock))
        seen.state = WORD_HELD | WORD_UNFLAGGABLE;
    else if (seen.bits & TURN_PENDING)
        seen.state = WORD_HANDOFF_PENDING;
    return seen;
}

static inline bool ldcw_take(word_t *word, unsigned flags)
{
    if (!spinlock_try(word->spinlock))
        return false;
    /* It may have become a pending handoff since the caller looked, and others may be asleep on
     * that. */
    if ((arch_load(&word->turn) & TURN_PENDING) && parks_in_kernel())
        flags |= FLAG_PARKED;
    const uint32_t turn = ldcw_next_turn(word, TURN_OPEN);
    ldcw_add_flags(word, turn, flags);
    arch_store(&word->turn, turn);
    return true;
}

static inline bool word_take_free(word_t *word)
{
    const uint32_t obstacles = SPINPARK_READ_FIRST ? TURN_PENDING | TURN_OPEN : TURN_PENDING;
    return !(arch_load(&word->turn) & obstacles) && ldcw_take(word, 0);
}

static inline bool word_take(word_t *word, struct word_snapshot seen, uint32_t spinners,
                             unsigned flags, uint64_t now)
{
    (void)spinners, (void)now; /* the turn tells one hold from the next */
    return arch_load(&word->turn) == seen.bits && ldcw_take(word, flags);
}

static inline bool word_set_flags(word_t *word, struct word_snapshot *seen, unsigned flags,
                                  uint64_t now)
{
    (void)now;
    if (arch_load(&word->turn) != seen->bits)
        return false;
    ldcw_add_flags(word, seen->bits, flags); /* if too late, these are merely stale */
    arch_fence();                            /* pairs with the fence in word_release() */
    seen->state |= flags;
    return true;
}

/* FLAG_PARKED stays: a waiter on its way to sleep would not notice that it had gone. */
static inline bool word_clear_flags(word_t *word, struct word_snapshot seen)
{
    if (arch_load(&word->turn) != seen.bits)
        return false;
    arch_store(&word->hints, 0);
    return true;
}

static inline enum quick_release word_release_quickly(word_t *word)
{
    (void)word;
    return QUICK_DECLINED;
}

static inline unsigned word_release(word_t *word, struct word_snapshot seen, bool raced)
{
    (void)raced;
    arch_store(&word->turn, ldcw_next_turn(word, seen.state & FLAG_HANDOFF ? TURN_PENDING : 0));
    arch_fence(); /* pairs with the fence in word_set_flags() */
    const unsigned sleepers = arch_load(&word->sleepers);
    if (sleepers)
        arch_store(&word->sleepers, 0);
    spinlock_release(word->spinlock);
    return (seen.state & ALL_FLAGS) | sleepers;
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    struct os_queue queue = {.word = &word->turn, .shared = arch_load(&word->shared) != 0};
    (void)seen;
    if (queue.shared) {
        queue.waiter_id = &word->waiter_id;
        queue.named = name_load(&word->waiter_id.sleeper);
    }
    return queue;
}

/* There is no room for a stamp. */
static inline uint64_t word_handoff_age(const word_t *word, struct word_snapshot seen, uint64_t now)
{
    (void)word, (void)seen, (void)now;
    return NEVER;
}

static inline volatile uint32_t *word_spinners(word_t *word, struct word_snapshot seen)
{
    (void)seen;
    return arch_load(&word->shared) ? &word->spinners : &spinners_entry_of(word)->spinners;
}

#endif
