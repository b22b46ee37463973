/*
 * Where a reader can record its hold on a cache line of its own, for any reader-writer lock. The
 * thread picks the row, and the lock's address the column. An entry is a lock's address, which is
 * compared but never dereferenced. So one that outlives its lock harms nothing.
 */
#ifndef SPK_READER_TABLE_H
#define SPK_READER_TABLE_H

#include "os/copies.h"
#include "word/cell.h"

#define SLOT_BITS  3
#define NOTE_DEPTH 0xfffU
#define TAG_LOCK   0x1ff000U /* the bits of a tag that depend on the lock alone */

/* The calling thread, at one lock. */
struct reader {
    struct reader_row *row;
    uint32_t tag;
};

uint32_t spk_reader_deal_row(uint32_t hash);

/* The tag hashes the thread twice, or threads whose hashes collide would have like tags too. */
static inline struct reader own_reader(const volatile void *lock)
{
    const uint32_t thread = hash_bits(own_identity(), 32);
    const uint32_t hash = thread >> (32 - READER_HASH_BITS);
    const uint32_t dealt = arch_load(&spk_common->row_by_hash[hash]);
    const uint32_t row = (LIKELY(dealt) ? dealt : spk_reader_deal_row(hash)) - 1;
    const uint32_t tag = (hash_bits(thread + (uintptr_t)lock, 32) & ~(TAG_LOCK | NOTE_DEPTH)) |
                         (hash_bits((uintptr_t)lock, 21) & TAG_LOCK);

    return (struct reader){&spk_common->rows[row % READER_ROWS], tag};
}

/* ---- Slots, which are holds ---- */

static inline volatile uintptr_t *slot_in(struct reader_row *row, const volatile void *lock)
{
    return &row->slots[hash_bits((uintptr_t)lock, SLOT_BITS)];
}

static inline bool slot_is_held(struct reader_row *row, const volatile void *lock)
{
    return arch_load_wide(slot_in(row, lock)) == (uintptr_t)lock;
}

/* False in a copy of the library that has yet to find the table that others search. */
static inline bool row_is_common(const struct reader_row *row)
{
    const struct common *common = spk_common;
    return arch_load(&common->is_common) && (uintptr_t)row - (uintptr_t)common < sizeof *common;
}

static inline bool slot_enter(struct reader_row *row, const volatile void *lock)
{
    return arch_cas_wide(slot_in(row, lock), 0, (uintptr_t)lock);
}

static inline bool slot_leave(struct reader_row *row, const volatile void *lock)
{
    if (!slot_is_held(row, lock))
        return false;
    light_fence(); /* releases; pairs with the writer's fence after its search */
    return arch_cas_wide(slot_in(row, lock), (uintptr_t)lock, 0);
}

/* The first row after `row`, which may be NULL, with a hold on this lock. Or NULL. */
struct reader_row *spk_slot_find(const volatile void *lock, struct reader_row *row);

/* Drops what an earlier lock at this address left behind. No reader may be using its slots. */
void spk_slots_purge(const volatile void *lock);

/*
 * ---- Notes, which are hints: does this thread hold this lock already? ----
 *
 * Each hold adds its tag and 1 to a note. So the low bits count the holds, and locks that share a
 * note do not erase each other. A note that has counted to the top stays there.
 */

enum nesting {
    NOT_NESTED,
    MAYBE_NESTED, /* the note has holds on several locks */
    NESTED
};

static inline uint32_t note_index(struct reader self)
{
    return self.tag >> (32 - NOTE_BITS);
}

static inline volatile uint32_t *note_of(struct reader self)
{
    return &self.row->notes[note_index(self)];
}

static inline enum nesting nesting_by(uint32_t note, struct reader self)
{
    const uint32_t depth = note & NOTE_DEPTH;

    if (depth && note == depth * (self.tag + 1))
        return NESTED;
    return depth > 1 ? MAYBE_NESTED : NOT_NESTED;
}

static inline enum nesting noted_nesting(struct reader self)
{
    return nesting_by(arch_load(note_of(self)), self);
}

static inline void note_add(struct reader self, uint32_t amount)
{
    const uint32_t note = arch_load(note_of(self));

    if (LIKELY(!note))
        arch_store(note_of(self), amount);
    else if ((note & NOTE_DEPTH) != NOTE_DEPTH)
        arch_store(note_of(self), (note & NOTE_DEPTH ? note : 0) + amount);
}

static inline void note_hold(struct reader self)
{
    note_add(self, self.tag + 1);
}

static inline void note_release(struct reader self)
{
    if (LIKELY(arch_load(note_of(self)) == self.tag + 1))
        arch_store(note_of(self), 0);
    else if (noted_nesting(self))
        note_add(self, 0 - self.tag - 1);
}

/* Whether unmixed notes, of any threads, account for this many holds on the tag's lock. */
bool spk_notes_account_for(uint32_t holds, uint32_t tag);

/* Sets the calling thread's notes aside, since its holds on shared locks stay the parent's. Ends
 * the audits of the parent's writers. */
void spk_notes_after_fork(void);

#endif
