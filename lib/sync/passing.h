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

enum nesting {
    NOT_NESTED,
    MAYBE_NESTED, /* in doubt */
    NESTED
};

/* A forked child has its parent's holds on a private lock. A hold that is only counted may be on
 * any lock. If a note claims more holds than the lock has, other threads have released some. */
static enum nesting nesting_in(struct rwlock *lock, struct reader self)
{
    volatile uint32_t *note = spk_note_find(self.row, self.tag);
    bool has_counted_hold = arch_load(&self.row->other_holds) != 0;

    if (!note && !is_shared(lock)) {
        note = spk_note_find(self.row, self.tag | NOTE_INHERITED);
        has_counted_hold |= arch_load(&self.row->inherited_holds) != 0;
    }
    if (!note && !has_counted_hold)
        return NOT_NESTED;

    const uint32_t bits = cell_read(&lock->readers);
    if (shows_no_hold(bits)) {
        if (note)
            arch_store(note, 0);
        return NOT_NESTED;
    }
    if (!note)
        return MAYBE_NESTED;
    const bool claims_too_much = (arch_load(note) & NOTE_DEPTH) > bits / READERS_ONE;
    return claims_too_much && !(bits & READERS_IN_TABLE) ? MAYBE_NESTED : NESTED;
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

/* A reader that is in doubt may be the one that hands holds over, or one of a crowd that would
 * overflow the list. But at its deadline it cannot wait for the audit to end. */
static bool passes_audit(struct rwlock *lock, enum nesting nesting, enum waited waited)
{
    const uint32_t handed_over = arch_load(&audit_of(lock)->handed_over);

    if (!is_audited(lock))
        return true;
    if (waited == WAITED_TO_DEADLINE)
        return handed_over || audit_admits(lock, 0, false);
    return audit_admits(lock, nesting == NESTED ? handed_over : 0, nesting != NESTED);
}

static bool may_pass(struct rwlock *lock, struct reader self, enum waited waited)
{
    const struct pauses pauses = {PASSERS_PAUSE_AFTER, PASSERS_PAUSE_EVERY, PASSERS_PAUSE_FOR};
    const enum nesting nesting = nesting_in(lock, self);
    const bool is_late = waited == WAITED_TO_DEADLINE;

    return (nesting >= (waited == WAITED_BRIEFLY ? NESTED : MAYBE_NESTED) ||
            (is_late && has_unnoted_hold(lock, self))) &&
           passes_audit(lock, nesting, waited) &&
           (is_late || !is_shared(lock) || !streak_pause(lock, pauses));
}

#endif
