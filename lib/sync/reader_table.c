#include "reader_table.h"

#include "base/bits.h"

uint32_t spk_reader_deal_row(uint32_t hash)
{
    spk_meet_other_copies(); /* a constructor may have run before ours */
    const uint32_t dealt = add_with_release(&spk_common->rows_dealt, 1);
    arch_store_release(&spk_common->row_by_hash[hash], dealt); /* pairs with a reader's fence */
    return dealt;
}

struct reader_row *spk_slot_find(const volatile void *lock, struct reader_row *row)
{
    if (!arch_load(&spk_common->is_common))
        spk_look_for_lender();
    struct reader_row *rows = spk_common->rows;
    const struct reader_row *end = rows + min_u64(arch_load(&spk_common->rows_dealt), READER_ROWS);

    for (row = row ? row + 1 : rows; row < end; row++)
        if (slot_is_held(row, lock))
            return row;
    return NULL;
}

void spk_slots_purge(const volatile void *lock)
{
    for (struct reader_row *row = NULL; (row = spk_slot_find(lock, row)) != NULL;)
        arch_store_wide(slot_in(row, lock), 0);
}

/* ---- Notes ---- */

volatile uint32_t *spk_note_find(struct reader_row *row, uint32_t tag)
{
    for (int i = 0; i < ROW_NOTES; i++)
        if (arch_load(&row->notes[i]) - (tag + 1) < NOTE_DEPTH) /* the tag, and a depth from 1 up */
            return &row->notes[i];
    return NULL;
}

/* Fails below 0. */
static bool count_hold(volatile uint32_t *holds, int change)
{
    uint32_t before;

    do {
        before = arch_load(holds);
        if (!before && change < 0)
            return false;
    } while (!arch_cas(holds, before, before + (uint32_t)change));
    return true;
}

/* Fails if the tag has no note. */
static bool change_depth(struct reader self, uint32_t tag, int change)
{
    for (volatile uint32_t *note; (note = spk_note_find(self.row, tag)) != NULL;) {
        const uint32_t before = arch_load(note) & NOTE_DEPTH;
        const uint32_t after = before + (uint32_t)change;

        if (before == NOTE_DEPTH ||
            (before && swap_note(self, note, tag + before, after ? tag + after : 0)))
            return true;
    }
    return false;
}

/* It fills the row from the top, away from the places that are written without atomics. */
void spk_note_hold(struct reader self)
{
    if (change_depth(self, self.tag, 1))
        return;
    for (int i = ROW_NOTES - 1; i >= 0; i--)
        if (!arch_load(&self.row->notes[i]) && arch_cas(&self.row->notes[i], 0, self.tag + 1))
            return;
    (void)count_hold(&self.row->other_holds, 1);
}

void spk_note_release(struct reader self)
{
    if (!change_depth(self, self.tag, -1) && !change_depth(self, self.tag | NOTE_INHERITED, -1) &&
        !count_hold(&self.row->other_holds, -1))
        (void)count_hold(&self.row->inherited_holds, -1);
}

/* A full note outlives its holds, so it shows nothing. */
bool spk_notes_show_alias(struct reader self)
{
    for (int i = 0; i < ROW_NOTES; i++) {
        const uint32_t note = arch_load(&self.row->notes[i]);
        if (!((note ^ self.tag) & (TAG_SHARED | TAG_KIN | NOTE_INHERITED)) &&
            (note & NOTE_DEPTH) != NOTE_DEPTH)
            return true;
    }
    return false;
}

bool spk_notes_account_for(uint32_t holds, uint32_t tag)
{
    uint32_t noted = 0;

    for (int i = 0; i < READER_ROWS * ROW_NOTES && noted < holds; i++) {
        const uint32_t note = arch_load(&spk_common->rows[i / ROW_NOTES].notes[i % ROW_NOTES]);
        if (!((note ^ tag) & (TAG_SHARED | TAG_KIN)) && (note & NOTE_DEPTH) <= holds)
            noted += note & NOTE_DEPTH;
    }
    return noted >= holds;
}

/* Reading first spares the child a copy of pages in which nothing changes. */
void spk_notes_after_fork(void)
{
    const uint64_t rows = min_u64(arch_load(&spk_common->rows_dealt), READER_ROWS);

    for (int i = 0; rows && i < 1 << AUDIT_HASH_BITS; i++)
        arch_store_wide(&spk_common->audits[i].lock, 0);
    for (int i = 0; i < MOST_PASSES && arch_load_wide(&spk_common->passes[i]); i++)
        arch_store_wide(&spk_common->passes[i], 0);
    for (struct reader_row *row = spk_common->rows; row < spk_common->rows + rows; row++) {
        for (int i = 0; i < ROW_NOTES; i++)
            if (arch_load(&row->notes[i]))
                arch_store(&row->notes[i], arch_load(&row->notes[i]) | NOTE_INHERITED);
        if (arch_load(&row->other_holds)) {
            (void)own_add(&row->inherited_holds, arch_load(&row->other_holds));
            arch_store(&row->other_holds, 0);
        }
    }
}
