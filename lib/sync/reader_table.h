/*
 * Where a reader can record its hold on a cache line of its own, for any reader-writer lock. The
 * thread picks the row, and the lock's address the column. An entry is a lock's address, which is
 * compared but never dereferenced. So one that outlives its lock harms nothing.
 */
#ifndef SPK_READER_TABLE_H
#define SPK_READER_TABLE_H

#include "os/cell.h"
#include "os/copies.h"

#define SLOT_BITS 3

/*
 * A note is a tag, which is two hashes and the kind of lock, above a flag and a depth:
 *
 *    31          22    21    20 12      11      10    0
 *   +--------------+--------+-----+-----------+-------+
 *   | thread, lock | SHARED | kin | INHERITED | depth |
 *   +--------------+--------+-----+-----------+-------+
 *
 * `kin` finds related notes. For a private lock it hashes the address, so all threads agree on it.
 * For a shared lock it is the offset in the page plus a hash of the thread, so all mappings agree.
 */
#define NOTE_DEPTH     0x7ffU /* a note that has counted to the top stays there */
#define NOTE_INHERITED 0x800U /* the holds were taken before a fork */
#define TAG_KIN        0x1ff000U
#define TAG_SHARED     0x200000U
#define TAG_SHIFT      22

/* The calling thread, at one lock. */
struct reader {
    struct reader_row *row;
    uint32_t tag;
    bool is_shared;
};

uint32_t spk_reader_deal_row(uint32_t hash);

static inline struct reader_row *own_row(void)
{
    const uint32_t hash = hash_bits(own_identity(), READER_HASH_BITS);
    const uint32_t dealt = arch_load(&spk_common->row_by_hash[hash]);
    const uint32_t row = (LIKELY(dealt) ? dealt : spk_reader_deal_row(hash)) - 1;

    return &spk_common->rows[row % READER_ROWS];
}

/* The tag hashes the thread twice, or threads whose hashes collide would have like tags too. */
static ALWAYS_INLINE struct reader reader_at(const volatile void *lock, bool is_shared)
{
    const uint32_t thread = hash_bits(own_identity(), 32);
    const uint32_t address = hash_bits((uintptr_t)lock, 32);
    const uint32_t kin = is_shared ? thread + ((uint32_t)(uintptr_t)lock << 9) : address;
    const uint32_t rest = hash_bits(thread, 32 - TAG_SHIFT) + (address >> TAG_SHIFT);
    const uint32_t tag = rest << TAG_SHIFT | (is_shared ? TAG_SHARED : 0) | (kin & TAG_KIN);

    return (struct reader){own_row(), tag, is_shared};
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
 * A note may be anywhere in the row. Holds that do not fit are only counted. Threads that share a
 * row can overwrite each other's notes of private locks, which spk_notes_account_for() then shows.
 * Nothing would show that for a shared lock, so its notes are kept apart and written with atomics.
 */

/* The first note with this tag, or NULL. */
volatile uint32_t *spk_note_find(struct reader_row *row, uint32_t tag);

void spk_note_hold(struct reader self);
void spk_note_release(struct reader self);

/* Where the note goes if there is room: in the first eight places, or if shared the next four. */
static inline volatile uint32_t *usual_note(struct reader self)
{
    return &self.row->notes[self.is_shared ? 8 + (self.tag >> 30) : self.tag >> 29];
}

static inline bool swap_note(struct reader self, volatile uint32_t *note, uint32_t before,
                             uint32_t after)
{
    if (UNLIKELY(self.is_shared))
        return arch_cas(note, before, after);
    arch_store(note, after);
    return true;
}

static inline void note_hold(struct reader self)
{
    if (UNLIKELY(arch_load(usual_note(self)) ||
                 !swap_note(self, usual_note(self), 0, self.tag + 1)))
        spk_note_hold(self);
}

static inline void note_release(struct reader self)
{
    if (LIKELY(arch_load(usual_note(self)) == self.tag + 1))
        arch_store(usual_note(self), 0);
    else
        spk_note_release(self);
}

/* Whether the notes of all threads account for this many holds on a private lock. */
bool spk_notes_account_for(uint32_t holds, uint32_t tag);

/* Whether the thread has a note of a shared lock that may be this one, mapped elsewhere. */
bool spk_notes_show_alias(struct reader self);

/* Marks every hold as inherited, since holds on shared locks stay the parent's. Ends the audits of
 * the parent's writers. */
void spk_notes_after_fork(void);

#endif
