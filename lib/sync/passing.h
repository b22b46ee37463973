/*
 * Which readers may pass a waiting writer: those that already hold the lock. Only notes show that,
 * and they are hints. So the longer a reader has waited, the less evidence it needs. An audit
 * (audit.h) stops those that only seem to hold the lock. It covers one process, so on a shared lock
 * passers also pause.
 */
#ifndef SPK_PASSING_H
#define SPK_PASSING_H

#include "audit.h"
#include "wait/streaks.h"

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

/* A hold that nobody has a note of may be anyone's: it came through another copy's table, or its
 * note was lost. On a shared lock it is most likely another process's. */
static bool has_unnoted_hold(struct rwlock *lock, struct reader self)
{
    return !is_shared(lock) &&
           !spk_notes_account_for(cell_read(&lock->readers) / READERS_ONE, self.tag);
}

enum waited {
    WAITED_BRIEFLY,
    WAITED_LONG,
    WAITED_TO_DEADLINE
};

static bool may_pass(struct rwlock *lock, struct reader self, enum waited waited)
{
    const struct pauses pauses = {PASSERS_PAUSE_AFTER, PASSERS_PAUSE_EVERY, PASSERS_PAUSE_FOR};
    const enum nesting nesting = nesting_in(lock, self);
    const uint32_t handed_over = arch_load(&audit_of(lock)->handed_over);

    if (waited == WAITED_TO_DEADLINE)
        return (nesting || has_unnoted_hold(lock, self)) &&
               (!is_audited(lock) || handed_over || audit_admits(lock, 0));
    /* A reader whose note is in doubt may be the one that hands holds over. */
    return nesting >= (waited == WAITED_BRIEFLY ? NESTED : MAYBE_NESTED) &&
           (!is_audited(lock) || audit_admits(lock, nesting == NESTED ? handed_over : 0)) &&
           !(is_shared(lock) && streak_pause(lock, pauses));
}

#endif
