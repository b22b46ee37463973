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

bool spk_notes_account_for(uint32_t holds, uint32_t tag)
{
    uint32_t noted = 0;

    for (int i = 0; i < READER_ROWS << NOTE_BITS && noted < holds; i++) {
        const uint32_t note =
            arch_load(&spk_common->rows[i >> NOTE_BITS].notes[i % (1 << NOTE_BITS)]);
        const uint32_t depth = note & NOTE_DEPTH;
        if (depth <= holds && !((note ^ depth * tag) & TAG_LOCK))
            noted += depth;
    }
    return noted >= holds;
}

void spk_notes_after_fork(void)
{
    if (!arch_load(&spk_common->rows_dealt))
        return;
    volatile uint32_t *notes = own_reader(NULL).row->notes;

    for (int i = 0; i < 1 << AUDIT_HASH_BITS; i++)
        arch_store_wide(&spk_common->audits[i].lock, 0);
    arch_store_wide(&spk_common->inherited.thread, own_identity());
    for (int i = 0; i < 1 << NOTE_BITS; i++) {
        (void)own_add(&spk_common->inherited.notes[i], arch_load(&notes[i]));
        arch_store(&notes[i], 0);
    }
}
