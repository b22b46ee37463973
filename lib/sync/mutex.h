/*
 * The mutex's protocol, for any encoding of the word: include one header from word/ first.
 *
 *                 (1) take                      (2) flag
 *        FREE  --------------->  HELD  ------------------------->  HELD + flags
 *         ^ ^                    |  ^                                |  |  |  ^
 *         | +--------------------+  +--------------------------------+  |  |  |
 *         |   (3) quick release        (6) a timed waiter gives up      |  |  |
 *         +-------------------------------------------------------------+  |  | (1) take
 *             (4) release, and wake one                                    v  |
 *                                   (5) release, if HANDOFF is set    HANDOFF PENDING
 *
 * While anyone sleeps, a wake-up is owed, and that debt is always in one of three places: in the
 * word as PARKED, with the spinners as their duty, or with a waiter that has set PARKED or has been
 * woken. Such a waiter sets PARKED when it takes the lock or sleeps again. Nothing is ever handed
 * to a particular thread.
 */
#ifndef SPK_MUTEX_H
#define SPK_MUTEX_H

#include "wait/backoff.h"
#include "wait/budget.h"
#include "wait/slow_path.h"
#include "waiter.h"

#include <errno.h>

/* ---- Taking ---- */

/* A pending handoff is for a waiter that asked or was woken, and for anyone once it has expired. */
static bool may_take(struct waiter *self)
{
    const uint64_t now = self->wait.now;

    if (self->seen.state != WORD_HANDOFF_PENDING) {
        self->handoff_ends_at = 0;
        return self->seen.state == 0;
    }
    if (!self->handoff_ends_at)
        self->handoff_ends_at =
            now + HANDOFF_LASTS -
            min_u64(word_handoff_age(self->word, self->seen, now), HANDOFF_LASTS);
    return self->has_requested_handoff || self->wait.was_woken || now >= self->handoff_ends_at;
}

/* Whatever can be done before the winning atomic is, so that it does not lengthen the hold. */
static bool try_to_take(struct waiter *self)
{
    spk_wait_note_chance(&self->wait);
    if (self->has_slot && !spinners_are_in_word(self))
        leave_slot(self);

    unsigned flags = self->owed;
    const uint32_t spinners =
        self->has_slot ? word_without_slot(self, self->seen.bits, &flags) : self->seen.bits;
    /* Those who sleep on a pending handoff cannot flag the word, so its taker does. */
    if ((self->seen.state || self->has_requested_handoff) && parks_in_kernel())
        flags |= FLAG_PARKED;

    const struct win win = diag_prepare_win(self->wait.parks > 0);
    const bool won = word_take(self->word, self->seen, spinners, flags, self->wait.now); /* 1 */
    diag_settle_win(win, won);
    return won;
}

/* Behind other sleepers a handoff would serve them, so only the front waiter or a lone one asks. */
static bool should_request_handoff(const struct waiter *self)
{
    const struct wait *wait = &self->wait;

    if (wait->now < max_u64(self->starving_at, self->quantum_ends_at) ||
        (self->seen.state & (WORD_HELD | WORD_SEALED | FLAG_HANDOFF)) != WORD_HELD)
        return false;
    return wait->was_woken || self->has_requested_handoff || !(self->seen.state & FLAG_PARKED);
}

static void request_handoff(struct waiter *self)
{
    self->has_requested_handoff |=
        word_set_flags(self->word, &self->seen, FLAG_HANDOFF, self->wait.now); /* 2 */
}

/* ---- Waiting ---- */

/* Lets a little time pass. Returns false if the waiter should park instead. */
static bool spin(struct waiter *self)
{
    struct wait *wait = &self->wait;
    /* Spinning on a pending handoff would win the lock back while its taker wakes a sleeper. */
    const bool may_spin = wait->budget_left && self->seen.state != WORD_HANDOFF_PENDING;

    if (self->has_slot && (!may_spin || wait->now - self->slot_taken_at > SLOT_LEASE)) {
        leave_slot(self);
        return true;
    }
    if (!may_spin)
        return false;
    if (wait->now >= self->starving_at)
        wait->lone_pauses = 0; /* each could be a yield */
    if (!self->has_slot &&
        (wait_needs_slot(wait) || spinners_awake(read_spinners(self), wait->now))) {
        const enum slot_result result = take_slot(self, 0);
        if (result != SLOT_TAKEN)
            return result == SLOT_CHANGED;
    }
    spk_wait_pause(wait, self->has_requested_handoff);
    return true;
}

/* Fails if the word has changed. */
static bool flag_as_parked(struct waiter *self, struct bed *bed)
{
    const bool is_first = !(self->seen.state & FLAG_PARKED);
    const unsigned flags = FLAG_PARKED | self->owed | (self->wait.was_woken ? FLAG_FRONT : 0);

    if (!word_set_flags(self->word, &self->seen, flags, self->wait.now)) /* 2 */
        return false;
    self->wait.is_watching |= is_first && RELEASE_CAN_WIPE;
    self->owed |= FLAG_PARKED; /* others may sleep on this flag, and it may be wiped unseen */
    bed->expected = self->seen.bits;
    return true;
}

static void note_wake_up(struct waiter *self, struct bed bed)
{
    if (!self->quantum_ends_at)
        self->quantum_ends_at =
            time_after(self->wait.now, setting(SETTING_FAIR_AFTER) / 100 * QUANTUM_PERCENT);
    if (bed.is_gate) {
        come_through_gate(self);
        return;
    }
    /* Whoever slept at the front may have had company there, whose flag went with its own. */
    self->owed |= self->wait.was_woken ? FLAG_PARKED | FLAG_FRONT : FLAG_PARKED;
    self->wait.was_woken = true;
}

/* Another process's wake-ups show only in the word: it has changed, and is flagged again. */
static void note_safety_timeout(struct waiter *self, struct bed bed, enum park_result result)
{
    const struct word_snapshot seen = word_read(self->word);

    if (arch_load(bed.queue.word) != bed.expected &&
        (result == PARK_PASSED_OVER || (seen.state & FLAG_PARKED)))
        spk_wait_outlast_queue(&self->wait);
    if (result == PARK_STRANDED && !seen.state)
        spk_count(COUNT_RESCUES);
}

/* Announces a stuck lock. Returns when to look again. */
static uint64_t check_stuck(struct waiter *self)
{
    const struct wait *wait = &self->wait;
    const uint64_t due =
        max_u64(self->stuck_check_at, time_after(wait->started, setting(SETTING_STUCK_AFTER)));

    if (wait->now < due)
        return due;
    self->stuck_check_at = spk_stuck_check(self->word, wait->now - wait->started, self->call_site);
    return self->stuck_check_at;
}

static void park(struct waiter *self)
{
    struct wait *wait = &self->wait;
    const bool is_held = (self->seen.state & WORD_HELD) != 0;
    const uint64_t until =
        is_held ? min_u64(wait->deadline, check_stuck(self)) : self->handoff_ends_at;
    const bool can_be_woken = parks_in_kernel() && !(self->seen.state & WORD_SEALED);
    struct bed bed = {word_queue(self->word, self->seen), self->seen.bits, false};

    if (setting(SETTING_PARK) == PARK_NEVER) {
        spk_wait_pause(wait, self->has_requested_handoff);
        return;
    }
    if (can_be_woken && is_held && !rely_on_spinners(self, &bed) && !flag_as_parked(self, &bed))
        return;
    spk_count(COUNT_PARKS);
    wait->parks++;
    if (!can_be_woken) {
        /* A handoff that it asked for would expire during a longer sleep. */
        const uint64_t look_at =
            self->has_requested_handoff ? wait->now + HANDOFF_LASTS / 2 : NEVER;
        spk_wait_sleep(wait, min_u64(until, look_at));
        return;
    }

    const enum park_result result = spk_wait_park(wait, bed.queue, bed.expected, until);
    if (result == PARK_WOKEN)
        note_wake_up(self, bed);
    else if (result != PARK_ENDED && is_held)
        note_safety_timeout(self, bed, result);
}

/* Withdraws this waiter's flags, and passes on a wake-up that it owes. Fails if the word changed.
 */
static bool give_up(struct waiter *self)
{
    if (self->has_slot) {
        leave_slot(self);
        return false;
    }
    if (!self->owed && !self->has_requested_handoff)
        return true;
    if ((self->seen.state & ALL_FLAGS) && !word_clear_flags(self->word, self->seen)) /* 6 */
        return false;
    if (self->owed || (self->seen.state & FLAG_PARKED))
        wake_one(word_queue(self->word, self->seen), self->seen.state);
    return true;
}

/* A waiter gives up only on a held lock, so it sits out a pending handoff even when it is late. */
static bool wait_for_lock(struct waiter *self)
{
    for (;; self->seen = word_read(self->word)) {
        if (may_take(self)) {
            if (try_to_take(self))
                return true;
            if ((self->has_slot || self->wait.lone_pauses) && !self->has_requested_handoff)
                spk_wait_note_lost_race(&self->wait);
        } else if (self->wait.now >= self->wait.deadline && (self->seen.state & WORD_HELD)) {
            if (give_up(self))
                return false;
        } else if (should_request_handoff(self)) {
            request_handoff(self);
        } else if (!spin(self)) {
            park(self);
        }
    }
}

/* ---- The slow paths ---- */

enum brief_result {
    BRIEF_WON,
    BRIEF_LOST_RACE,
    BRIEF_UNDECIDED
};

/* The first polls of a lone waiter, which read no clock and write nothing that others read. */
static enum brief_result poll_briefly(word_t *word)
{
    struct backoff *backoff = own_backoff();

    if (!backoff_is_eager(backoff) || setting(SETTING_SPIN_MAX) < SLOTLESS_BUDGET || observer() ||
        spinners_count(arch_load(word_spinners(word, word_read(word)))))
        return BRIEF_UNDECIDED;

    const bool judges = backoff_is_due_for_judging(backoff);
    const struct win win = diag_prepare_win(false);
    enum brief_result result = BRIEF_UNDECIDED;
    for (int polls = 0; polls < BRIEF_POLLS; polls++, arch_relax()) {
        const uint64_t polled_at = judges ? spk_os_now() : 0;
        const struct word_snapshot seen = word_read(word);
        if (seen.state == WORD_HELD)
            continue;
        if (!seen.state && judges)
            spk_backoff_judge(backoff, polled_at);
        if (!seen.state)
            result = word_take(word, seen, seen.bits, 0, 0) ? BRIEF_WON : BRIEF_LOST_RACE; /* 1 */
        break;
    }
    diag_settle_win(win, result == BRIEF_WON);
    return result;
}

static OUT_OF_LINE bool lock_by_waiting(word_t *word, uint64_t deadline, const void *call_site,
                                        bool lost_race)
{
    struct observation observation;
    struct waiter self = {.word = word, .call_site = call_site};
    struct wait *wait = &self.wait;

    observer_wait_begins(&observation, word, call_site);
    spk_wait_begin(wait, word, deadline);
    self.starving_at = time_after(wait->started, setting(SETTING_FAIR_AFTER));
    if (lost_race)
        spk_wait_note_lost_race(wait);
    self.seen = word_read(word);

    const bool acquired = wait_for_lock(&self);

    if (!acquired)
        spk_count(COUNT_TIMEOUTS);
    observer_wait_ends(&observation, acquired, wait->now - wait->started, wait->parks,
                       wait->budget);
    return acquired;
}

static OUT_OF_LINE int lock_contended(word_t *word, uint64_t deadline, const void *call_site)
{
    const int saved_errno = errno;
    const enum brief_result brief = poll_briefly(word);
    const bool acquired =
        brief == BRIEF_WON || lock_by_waiting(word, deadline, call_site, brief == BRIEF_LOST_RACE);

    if (acquired)
        diag_acquired(word, call_site);
    errno = saved_errno;
    return acquired ? 0 : ETIMEDOUT;
}

/*
 * Trylock must not barge in on a starving waiter, nor fail on a lock that nobody is coming for. So
 * it waits to see which this is. The wait is not contention, and is not counted.
 */
static OUT_OF_LINE void sit_out_handoff(struct waiter *self)
{
    const int saved_errno = errno;

    spk_wait_begin(&self->wait, self->word, NEVER);
    self->wait.has_learned = true;
    self->wait.lone_pauses = 0; /* each could be a yield */
    while (self->seen.state == WORD_HANDOFF_PENDING && !may_take(self)) {
        if (self->wait.budget_left || setting(SETTING_PARK) == PARK_NEVER)
            spk_wait_pause(&self->wait, false);
        else
            spk_wait_sleep(&self->wait, self->handoff_ends_at);
        self->seen = word_read(self->word);
    }
    errno = saved_errno;
}

static OUT_OF_LINE int try_slowly(word_t *word, const void *call_site)
{
    struct waiter self = {.word = word};

    for (;;) {
        self.seen = word_read(word);
        if (self.seen.state == WORD_HANDOFF_PENDING)
            sit_out_handoff(&self);
        if (self.seen.state & WORD_HELD)
            return EBUSY;
        const unsigned flags = self.seen.state && parks_in_kernel() ? FLAG_PARKED : 0;
        if (word_take(word, self.seen, self.seen.bits, flags, self.wait.now)) { /* 1 */
            diag_acquired(word, call_site);
            return 0;
        }
    }
}

static OUT_OF_LINE int acquire_slowly(word_t *word, uint64_t time, bool is_deadline,
                                      const void *call_site)
{
    const struct word_snapshot seen = word_read(word);

    if (!seen.state && word_take(word, seen, seen.bits, 0, 0)) { /* 1 */
        diag_acquired(word, call_site);
        return 0;
    }
    return lock_contended(word, is_deadline ? time : time_after(spk_os_now(), time), call_site);
}

static OUT_OF_LINE int release_atomically(word_t *word, bool raced)
{
    const int saved_errno = errno;

    diag_releasing(word);
    const struct word_snapshot seen = word_read(word);
    const struct os_queue queue = word_queue(word, seen);
    const unsigned flags =
        word_release(word, seen, raced); /* 4 or 5: the last access to the lock */

    if (flags & FLAG_PARKED)
        wake_one(queue, flags);
    errno = saved_errno;
    return 0;
}

/* ---- The fast paths ---- */

static ALWAYS_INLINE bool owners_are_tracked(void)
{
    return (arch_load(&spk_slow_path) & SLOW_FOR_OWNERS) != 0;
}

/* Inlined into an exported function, so CALL_SITE() is its caller, read only if it is needed. */
static ALWAYS_INLINE int lock_acquire(word_t *word, uint64_t deadline)
{
    if (UNLIKELY(owners_are_tracked()))
        return acquire_slowly(word, deadline, true, CALL_SITE());
    return LIKELY(word_take_free(word)) ? 0 : lock_contended(word, deadline, CALL_SITE()); /* 1 */
}

/* Tries first, so that an idle lock costs no reading of the clock. */
static ALWAYS_INLINE int lock_acquire_within(word_t *word, uint64_t time)
{
    if (LIKELY(!owners_are_tracked() && word_take_free(word))) /* 1 */
        return 0;
    return acquire_slowly(word, time, false, CALL_SITE());
}

static ALWAYS_INLINE int lock_try(word_t *word)
{
    if (word_read(word).state & WORD_HELD)
        return EBUSY;
    return LIKELY(!owners_are_tracked() && word_take_free(word)) ? 0 /* 1 */
                                                                 : try_slowly(word, CALL_SITE());
}

static ALWAYS_INLINE int lock_release(word_t *word)
{
    if (UNLIKELY(arch_load(&spk_slow_path)))
        return release_atomically(word, false);
    const enum quick_release quick = word_release_quickly(word); /* 3 */
    return LIKELY(quick == QUICK_RELEASED) ? 0 : release_atomically(word, quick == QUICK_RACED);
}

/* For init and destroy: drops what this process knows about the address. */
static inline void lock_forget(word_t *word)
{
    spk_history_forget(word);
    diag_forget(word);
}

#endif
