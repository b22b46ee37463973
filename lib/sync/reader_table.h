/*
 * Where a reader can record its hold on a cache line of its own, for any reader-writer lock. The
 * thread picks the row, and the lock's address the column. An entry is a lock's address, which is
 * compared but never dereferenced. So one that outlives its lock harms nothing.
 */
#ifndef SPK_READER_TABLE_H
#define SPK_READER_TABLE_H

#include "os/copies.h"
#include "word/cell.h"

#define SLOT_BITS       3
#define USUAL_NOTE_BITS 3

/* A note is a tag, which is a hash of a thread and a lock, above these. */
#define NOTE_DEPTH     0x7ffU    /* its holds */
#define NOTE_INHERITED 0x800U    /* they were taken before a fork */
#define TAG_OFFSET     0x1ff000U /* the lock's place in its page, which all mappings agree on */
#define TAG_SHIFT      21        /* of the rest */

#define SEVERAL_USERS 2U

/* The calling thread, at one lock. */
struct reader {
    struct reader_row *row;
    uint32_t tag;
    uint32_t user; /* odd */
};

uint32_t spk_reader_deal_row(uint32_t hash);

/* The tag hashes the thread twice, or threads whose hashes collide would have like tags too. */
static inline struct reader own_reader(const volatile void *lock)
{
    const uint32_t thread = hash_bits(own_identity(), 32);
    const uint32_t hash = thread >> (32 - READER_HASH_BITS);
    const uint32_t dealt = arch_load(&spk_common->row_by_hash[hash]);
    const uint32_t row = (LIKELY(dealt) ? dealt : spk_reader_deal_row(hash)) - 1;
    const uint32_t tag = hash_bits(thread + (uintptr_t)lock, 32 - TAG_SHIFT) << TAG_SHIFT |
                         ((uint32_t)(uintptr_t)lock << 9 & TAG_OFFSET);

    return (struct reader){&spk_common->rows[row % READER_ROWS], tag, thread | 1};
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
 * A note may be anywhere in the row. Holds that do not fit are only counted. A row that one thread
 * has to itself is written without atomics.
 */

/* The first note with this tag, or NULL. */
volatile uint32_t *spk_note_find(struct reader_row *row, uint32_t tag);

void spk_note_hold(struct reader self);
void spk_note_release(struct reader self);

static inline bool has_row_to_itself(struct reader self)
{
    return arch_load(&self.row->user) == self.user;
}

/* Where the note goes if there is room. */
static inline volatile uint32_t *usual_note(struct reader self)
{
    return &self.row->notes[self.tag >> (32 - USUAL_NOTE_BITS)];
}

static inline void note_hold(struct reader self)
{
    if (LIKELY(has_row_to_itself(self) && !arch_load(usual_note(self))))
        arch_store(usual_note(self), self.tag + 1);
    else
        spk_note_hold(self);
}

static inline void note_release(struct reader self)
{
    if (LIKELY(has_row_to_itself(self) && arch_load(usual_note(self)) == self.tag + 1))
        arch_store(usual_note(self), 0);
    else
        spk_note_release(self);
}

/* Whether the notes of all threads account for this many holds on locks at the tag's offset. */
bool spk_notes_account_for(uint32_t holds, uint32_t tag);

/* Whether the row has a note of any lock at the tag's offset, other than an inherited one. */
bool spk_row_notes_offset(struct reader self);

/* Marks every hold as inherited, since holds on shared locks stay the parent's. Ends the audits of
 * the parent's writers. */
void spk_notes_after_fork(void);

#endif
