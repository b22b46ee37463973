/*
 * Which readers may pass a waiting writer: those that already hold the lock, by their notes.
 *
 * A note can be stale, and threads with such notes could pass a writer for ever. So a writer that
 * has waited long holds an audit, in which each hold that passes it is listed. A true nested reader
 * has an older hold, which is not in the list. So readers pass only while such a hold is left. An
 * entry is a hint: one too many holds readers up until the audit ends.
 */
#ifndef SPK_PASSING_H
#define SPK_PASSING_H

#include "readers.h"

/* A note that claims more holds than the lock has is in doubt: other threads have released some. */
static enum nesting nesting_in(struct rwlock *lock, struct reader self)
{
    if (UNLIKELY(note_is_inherited(self)) && is_shared(lock))
        note_disinherit(self); /* those holds stayed the parent's */

    const enum nesting nesting = noted_nesting(self);
    const uint32_t bits = nesting ? cell_read(&lock->readers) : 0;
    const uint32_t claimed = nesting == NESTED ? arch_load(note_of(self)) & NOTE_DEPTH : 1;

    if (bits / READERS_ONE >= claimed || (bits & READERS_IN_TABLE))
        return nesting;
    if (bits >= READERS_ONE)
        return MAYBE_NESTED;
    if (nesting == NESTED)
        arch_store(note_of(self), 0);
    return NOT_NESTED;
}

/* An audit is timed as a handoff, under this key. */
static const volatile void *audit_of(const struct rwlock *lock)
{
    return (const volatile char *)&lock->readers.bits + 1;
}

static bool is_audited(const struct rwlock *lock)
{
    return handoff_is_pending(audit_of(lock)) && !handoff_has_expired(audit_of(lock));
}

/* An entry of the list is the reader's tag and this, which is never 0. */
static uint32_t mark_of(const struct rwlock *lock)
{
    return hash_bits((uintptr_t)lock, 32) % NOTE_DEPTH + 1;
}

/* Others come and go during the search, so it takes the higher of two counts. */
static bool audit_admits(const struct rwlock *lock, struct reader self)
{
    const uint32_t before = cell_read(&lock->readers);
    uint32_t passes = 0;
    bool has_passed = false; /* so it has a true hold, unless more are listed than there are */
    bool has_room = false;

    for (int i = 0; i < MOST_PASSES; i++) {
        const uint32_t entry = arch_load(&spk_common->passes[i]);
        passes += (entry & NOTE_DEPTH) == mark_of(lock);
        has_passed |= entry == (self.tag | mark_of(lock));
        has_room |= !entry;
    }
    return has_room &&
           max_u64(before, cell_read(&lock->readers)) / READERS_ONE + has_passed > passes;
}

static void replace_pass(uint32_t old, uint32_t entry)
{
    for (int i = 0; i < MOST_PASSES; i++)
        if (arch_load(&spk_common->passes[i]) == old &&
            arch_cas(&spk_common->passes[i], old, entry))
            return;
}

static void audit_note_pass(const struct rwlock *lock, struct reader self)
{
    replace_pass(0, self.tag | mark_of(lock));
}

static OUT_OF_LINE void audit_note_release(const struct rwlock *lock, struct reader self)
{
    if (handoff_is_pending(audit_of(lock)))
        replace_pass(self.tag | mark_of(lock), 0);
}

static void audit_end(const struct rwlock *lock)
{
    handoff_end(audit_of(lock));
    for (int i = 0; i < MOST_PASSES; i++)
        if ((arch_load(&spk_common->passes[i]) & NOTE_DEPTH) == mark_of(lock))
            arch_store(&spk_common->passes[i], 0);
}

static void audit_begin(const struct rwlock *lock, uint64_t length)
{
    audit_end(lock);
    handoff_begin(audit_of(lock));
    handoff_set_length(audit_of(lock), length);
}

#endif
