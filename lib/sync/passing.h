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

    if (!note && !self.is_shared) {
        note = spk_note_find(self.row, self.tag | NOTE_INHERITED);
        has_counted_hold |= arch_load(&self.row->inherited_holds) != 0;
    }
    if (!note && !has_counted_hold)
        return NOT_NESTED;

    const uint32_t noted = note ? arch_load(note) : 0;
    const uint32_t bits = cell_read(&lock->readers);
    if (shows_no_hold(bits)) {
        if (note)
            (void)arch_cas(note, noted, 0);
        return NOT_NESTED;
    }
    if (!note)
        return MAYBE_NESTED;
    const bool claims_too_much = (noted & NOTE_DEPTH) > bits / READERS_ONE;
    return claims_too_much && !(bits & READERS_IN_TABLE) ? MAYBE_NESTED : NESTED;
}

enum waited {
    WAITED_BRIEFLY,
    WAITED_LONG,
    WAITED_TO_DEADLINE /* and may_hold() is true */
};

/* A reader in doubt may be the one that hands holds over, so it is excused nothing. It may also be
 * one of a crowd, so it leaves room in the list. */
static bool may_pass(struct rwlock *lock, struct reader self, enum waited waited)
{
    const struct pauses pauses = {PASSERS_PAUSE_AFTER, PASSERS_PAUSE_EVERY, PASSERS_PAUSE_FOR};
    const enum nesting nesting = nesting_in(lock, self);
    const bool is_sure = nesting == NESTED;

    if (!is_sure && waited == WAITED_BRIEFLY)
        return false;
    /* Without a note, only an audit keeps a reader in check, and that covers one process. */
    if (nesting == NOT_NESTED && (waited != WAITED_TO_DEADLINE || self.is_shared))
        return false;
    if (!audit_admits(lock, is_sure ? audit_handovers(lock) : 0, !is_sure))
        return false;
    return !self.is_shared || (is_sure && waited == WAITED_TO_DEADLINE) ||
           !streak_pause(lock, pauses);
}

/* A hold that came through another copy's table, or another mapping, has no note under this tag. On
 * a shared lock, a hold that nobody has a note of is most likely another process's. */
static bool may_have_unnoted_hold(struct rwlock *lock, struct reader self)
{
    const uint32_t holds = cell_read(&lock->readers) / READERS_ONE;

    if (!self.is_shared)
        return !spk_notes_account_for(holds, self.tag);
    return holds &&
           (spk_notes_show_alias(self) || (spk_common->has_rival && !spk_common->is_common));
}

/* The search for an unnoted hold is slow, so it is left until the deadline. So is the excuse that
 * the audit may be wrong, since until then a reader that it refuses does better to queue. */
static bool may_hold(struct rwlock *lock, struct reader self, bool is_late)
{
    return (nesting_in(lock, self) || (is_late && may_have_unnoted_hold(lock, self))) &&
           ((is_late && audit_handovers(lock)) || audit_admits(lock, 0, false));
}

#endif
