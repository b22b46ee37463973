/*
 * Which readers may pass a waiting writer: those that already hold the lock, by their notes.
 *
 * A note can be stale, or mixed up with other locks', and threads with such notes could pass a
 * writer for ever. So a writer that has to sleep holds an audit, in which each hold that passes it
 * is listed. A true nested reader has an older hold, which is not in the list. So readers pass only
 * while such a hold is left. An entry outlives a hold that another thread releases. A reader whose
 * note is in doubt may be the cause, so only other readers get credit for such releases.
 *
 * An audit covers one process. So on a shared lock, readers that keep passing also pause together.
 */
#ifndef SPK_PASSING_H
#define SPK_PASSING_H

#include "base/bits.h"
#include "readers.h"

/* A forked child has its parent's holds on a private lock. */
static volatile uint32_t *best_note(struct rwlock *lock, struct reader self)
{
    struct inherited_notes *inherited = &spk_common->inherited;

    if (arch_load_wide(&inherited->thread) != own_identity() || noted_nesting(self) ||
        is_shared(lock))
        return note_of(self);
    return &inherited->notes[note_index(self)];
}

/* A note that claims more holds than the lock has is in doubt: other threads have released some. */
static enum nesting nesting_in(struct rwlock *lock, struct reader self)
{
    volatile uint32_t *note = best_note(lock, self);
    const enum nesting nesting = nesting_by(arch_load(note), self);
    const uint32_t bits = nesting ? cell_read(&lock->readers) : 0;
    const uint32_t claimed = nesting == NESTED ? arch_load(note) & NOTE_DEPTH : 1;

    if (bits / READERS_ONE >= claimed || (bits & READERS_IN_TABLE))
        return nesting;
    if (bits >= READERS_ONE)
        return MAYBE_NESTED;
    if (nesting == NESTED)
        arch_store(note, 0);
    return NOT_NESTED;
}

/* ---- Audits ---- */

/* An entry of the list is a reader's tag and its lock's mark. The list fills from the bottom. */
#define NEVER_USED 0U
#define VACANT     NOTE_DEPTH

/* Of locks with one mark, only the latest is audited. */
static inline uint32_t mark_of(const struct rwlock *lock)
{
    return hash_bits((uintptr_t)lock, AUDIT_HASH_BITS) + 1;
}

static inline struct audit *audit_of(const struct rwlock *lock)
{
    return &spk_common->audits[mark_of(lock) - 1];
}

static inline bool is_audited(const struct rwlock *lock)
{
    return arch_load_wide(&audit_of(lock)->lock) == (uintptr_t)lock;
}

/* Searches again if holds that came or went meanwhile could have changed the answer. */
static bool audit_admits(const struct rwlock *lock, struct reader self, enum nesting nesting)
{
    const struct audit *audit = audit_of(lock);

    for (;;) {
        const uint32_t listings = arch_load(&audit->listings);
        const uint32_t before = cell_read(&lock->readers) / READERS_ONE;
        uint32_t passes = 0;
        uint32_t entry = VACANT;
        bool has_passed = false; /* a thread with a listed hold needs no older one */

        for (int i = 0; i < MOST_PASSES && entry != NEVER_USED; i++) {
            entry = arch_load(&spk_common->passes[i]);
            passes += (entry & NOTE_DEPTH) == mark_of(lock);
            has_passed |= entry == (self.tag | mark_of(lock));
        }
        const uint32_t after = cell_read(&lock->readers) / READERS_ONE;
        const uint32_t credit =
            has_passed + (nesting == NESTED ? arch_load(&audit->handed_over) : 0);
        if (min_u64(before, after) + credit > passes)
            return true;
        if (before + credit <= passes && listings == arch_load(&audit->listings))
            return false;
    }
}

/* If the list is full, the hold counts as an older one. */
static void audit_note_pass(const struct rwlock *lock, struct reader self)
{
    (void)own_add(&audit_of(lock)->listings, 1);
    for (int i = 0; i < MOST_PASSES; i++) {
        const uint32_t entry = arch_load(&spk_common->passes[i]);
        if ((entry == NEVER_USED || entry == VACANT) &&
            arch_cas(&spk_common->passes[i], entry, self.tag | mark_of(lock)))
            return;
    }
}

/* Removes up to `most` entries that equal `wanted` in these bits. */
static void remove_passes(uint32_t wanted, uint32_t bits, int most)
{
    uint32_t entry = VACANT;

    for (int i = 0; i < MOST_PASSES && entry != NEVER_USED && most > 0; i++) {
        entry = arch_load(&spk_common->passes[i]);
        most -= (entry & bits) == wanted && arch_cas(&spk_common->passes[i], entry, VACANT);
    }
}

static OUT_OF_LINE void audit_note_release(const struct rwlock *lock, struct reader self)
{
    if (noted_nesting(self))
        remove_passes(self.tag | mark_of(lock), UINT32_MAX, 1);
    else
        (void)add_with_release(&audit_of(lock)->handed_over, 1);
}

/* Either change empties the lock's part of the list. */
static void set_audited(const struct rwlock *lock, bool on)
{
    if (is_audited(lock) == on)
        return;
    arch_store_wide(&audit_of(lock)->lock, on ? (uintptr_t)lock : 0);
    arch_store(&audit_of(lock)->handed_over, 0);
    remove_passes(mark_of(lock), NOTE_DEPTH, MOST_PASSES);
}

/* ---- Pauses ---- */

/* A streak of passes is timed as a handoff under this key. Any other read ends it. */
static const volatile void *streak_of(const struct rwlock *lock)
{
    return (const volatile char *)&lock->readers.bits + 2;
}

/* For a reader that is about to pass. Every process has the same clock, so all pause at once. */
static bool streak_calls_for_pause(const struct rwlock *lock)
{
    if (!handoff_is_current(streak_of(lock)))
        handoff_begin(streak_of(lock));
    const uint64_t now = spk_os_now();
    const uint64_t age = handoff_age(streak_of(lock), now);

    handoff_set_length(streak_of(lock), min_u64(age + PASSERS_PAUSE_FOR, UINT32_MAX));
    return age > PASSERS_PAUSE_AFTER && now % PASSERS_PAUSE_EVERY < PASSERS_PAUSE_FOR;
}

#endif
