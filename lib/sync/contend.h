/*
 * One wait for a mutex, from the first failed attempt to its end. The numbers are those of the
 * diagram in mutex.h.
 */
#ifndef SPK_CONTEND_H
#define SPK_CONTEND_H

#include "waiter.h"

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
    diag_settle_win(win, won && !self->counts_own_win);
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

/*
 * This waiter slept because one holder was held up, and that is over. Woken one by one, those
 * behind it would each wait for a CPU in turn, so it starts more chains of wake-ups.
 */
static void fan_out_after_stall(struct waiter *self, struct os_queue queue)
{
    if (self->wait.has_met_stall && self->wait.now >= self->starving_at &&
        !word_read(self->word).state)
        for (int left = WAKES_AFTER_STALL; left > 0; left--)
            wake_one(queue, 0);
    self->wait.has_met_stall = false;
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
    fan_out_after_stall(self, bed.queue);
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
    self->stuck_check_at = spk_stuck_check(self->word, word_holder(self->word),
                                           wait->now - wait->started, self->call_site);
    return self->stuck_check_at;
}

/* As often as a safety timeout would expire, and also where the waiter does not park. */
static bool rescues_lock(struct waiter *self)
{
    const uint64_t since = max_u64(self->wait.started, self->rescue_tried_at);

    if (!self->rescue || self->wait.now < time_after(since, setting(SETTING_RESCUE_AFTER)))
        return false;
    self->rescue_tried_at = self->wait.now;
    return self->rescue(self->word);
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
    for (;;) {
        self->seen = word_read(self->word);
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
        } else if (!spin(self) && !rescues_lock(self)) {
            park(self);
        }
    }
}

/* ---- The beginning and the end ---- */

static void begin_waiting(struct waiter *self, uint64_t deadline)
{
    observer_wait_begins(&self->observation, self->word, self->call_site);
    spk_wait_begin(&self->wait, self->word, deadline);
    self->starving_at = time_after(self->wait.started, setting(SETTING_FAIR_AFTER));
}

static void back_off_from_collision(struct waiter *self, bool lost_race)
{
    spk_wait_recall_collisions(&self->wait);
    if (lost_race)
        spk_wait_note_lost_race(&self->wait);
}

static void end_waiting(struct waiter *self, bool acquired)
{
    const struct wait *wait = &self->wait;

    if (!acquired)
        spk_count(COUNT_TIMEOUTS);
    observer_wait_ends(&self->observation, acquired, wait->now - wait->started, wait->parks,
                       wait->budget);
}

#endif
