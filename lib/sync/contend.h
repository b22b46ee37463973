/*
 * One wait for a mutex, from the first failed attempt to its end. The numbers are those of the
 * diagram in mutex.h. Include one header from word/ first.
 */
#ifndef SPK_CONTEND_H
#define SPK_CONTEND_H

#include "table_spinners.h"
#include "word_spinners.h"

struct contender {
    struct waiter waiter;
    word_t *word;
    struct word_snapshot seen; /* the latest reading of the word */
    uint64_t handoff_ends_at;  /* 0 unless it has just seen a handoff pending */
    uint32_t handoff_bits;     /* the word as it was then */
    unsigned owed;             /* flags to set on taking the lock */
    unsigned role;             /* FLAG_READER, or 0 */
    bool has_more_to_wait_for; /* a writer: readers come next, so rwlock.h records the win */
    bool is_at_front;          /* it was woken on the word, so it has been the oldest sleeper */
    bool has_requested_handoff;
};

#define CONTENDER(mutex, site)                                                                     \
    {                                                                                              \
        .waiter = {.lock = (mutex), .call_site = (site)}, .word = (mutex)                          \
    }

/* For a waiter that has won the mutex or given up, and must wait for it once more. */
static inline void contend_afresh(struct contender *self)
{
    self->handoff_ends_at = self->owed = 0;
    self->is_at_front = self->has_requested_handoff = false;
}

static volatile uint32_t *spinners_of(const struct contender *self)
{
    return word_spinners(self->word, self->seen);
}

static bool spinners_are_in_word(const struct contender *self)
{
    return (const volatile void *)spinners_of(self) == self->word;
}

/* Returns false if it was not among them. */
static bool leave_spinners(struct contender *self)
{
    if (!spinners_include(&self->waiter.wait))
        return false;
    if (spinners_are_in_word(self))
        in_word_leave(&self->waiter.wait, spinners_of(self), &self->owed);
    else
        table_leave(&self->waiter, spinners_of(self));
    return true;
}

/* ---- Taking ---- */

/*
 * For trylock, or a waiter past its deadline: whether anyone is still coming for this handoff.
 * Stamps wrap, so one that was left in a file can look new. A live waiter would ask again, so the
 * first that this process meets does not count. A libc lock's handoff is only in this process's
 * table, which a taker in another process cannot clear. So it counts only if a thread of this
 * process asked for it.
 */
static bool handoff_is_awaited(const word_t *word, struct word_snapshot seen)
{
    if (!handoff_is_pending(word))
        return word_handoff_age(word, seen, spk_os_now()) < HANDOFF_LASTS &&
               handoff_was_met_before(word);
    return (WORD_SHOWS_HANDOFF || handoff_is_requested(word)) && !handoff_has_expired(word);
}

/* A pending handoff is for a waiter that asked or was woken, and for anyone once it has expired. */
static bool may_take(struct contender *self)
{
    const uint64_t now = wait_now(&self->waiter.wait);

    if (self->seen.state != WORD_HANDOFF_PENDING) {
        self->handoff_ends_at = 0;
        return self->seen.state == 0;
    }
    if (self->has_requested_handoff || self->is_at_front)
        return true;
    if (wait_is_late(&self->waiter.wait))
        return !handoff_is_awaited(self->word, self->seen);

    /* This may be a later handoff than the one that the waiter slept on. If the word gives no age,
     * the handoff counts from when the waiter first saw these bits. */
    const uint64_t age = word_handoff_age(self->word, self->seen, now);
    if (age != NEVER)
        self->handoff_ends_at = now + HANDOFF_LASTS - min_u64(age, HANDOFF_LASTS);
    else if (!self->handoff_ends_at || self->seen.bits != self->handoff_bits)
        self->handoff_ends_at = now + HANDOFF_LASTS;
    self->handoff_bits = self->seen.bits;
    return now >= self->handoff_ends_at;
}

/* Those who sleep on a pending handoff cannot flag the word, so its taker does. */
static bool take_as_seen(word_t *word, struct word_snapshot seen, uint32_t spinners, unsigned flags,
                         uint64_t now)
{
    if (!word_take(word, seen, spinners,
                   seen.state && parks_in_kernel() ? flags | FLAG_PARKED : flags, now)) /* 1 */
        return false;
    if (seen.state)
        handoff_end(word);
    return true;
}

/*
 * Leaving the table's count costs a cache miss and perhaps a wake-up. Just before or during the
 * hold, that delays everyone. So the winner leaves after its release. Another copy of the library
 * may make that release, so this needs all copies to share one table (is_common).
 */
static bool stays_counted(const struct contender *self)
{
    return WINNERS_STAY_COUNTED && WORD_KEEPS_COUNTED &&
           (uintptr_t)self->word % sizeof(uint32_t) == 0 && /* or it can hold no flag */
           !self->has_more_to_wait_for && arch_load(&spk_common->is_common);
}

/* Does all the work that it can before the atomic that takes the lock, to keep the hold short. */
static bool try_to_take(struct contender *self)
{
    struct wait *wait = &self->waiter.wait;
    unsigned flags = self->owed | self->role;
    uint32_t spinners = self->seen.bits;

    spk_wait_saw(wait, SAW_FREE);
    if (!spinners_are_in_word(self) && !stays_counted(self))
        table_leave(&self->waiter, spinners_of(self));
    if (spinners_include(wait) && spinners_are_in_word(self))
        spinners = in_word_without(wait, spinners, &flags);
    if (spinners_include(wait))
        flags |= FLAG_COUNTED;
    if (self->has_requested_handoff && parks_in_kernel())
        flags |= FLAG_PARKED;

    const struct win win = diag_prepare_win(wait_parks(wait) > 0);
    const bool won = take_as_seen(self->word, self->seen, spinners, flags, wait_now(wait));
    if (won)
        spinners_note_leaving(wait);
    diag_settle_win(win, won && !self->has_more_to_wait_for);
    return won;
}

/* A handoff goes to whichever sleeper is woken, not to whoever asked. So a waiter asks only if it
 * is at the front of the queue, or nobody else sleeps. */
static bool should_request_handoff(const struct contender *self)
{
    const struct wait *wait = &self->waiter.wait;
    const uint64_t woken_at = wait_first_woken_at(wait);
    const uint64_t quantum = setting(SETTING_FAIR_AFTER) / 100 * QUANTUM_PERCENT;

    if (!wait_is_starving(wait) || (woken_at && wait_now(wait) - woken_at < quantum) ||
        (self->seen.state & (WORD_HELD | WORD_UNFLAGGABLE | FLAG_HANDOFF)) != WORD_HELD)
        return false;
    return self->is_at_front || self->has_requested_handoff || !(self->seen.state & FLAG_PARKED);
}

static void request_handoff(struct contender *self)
{
    struct wait *wait = &self->waiter.wait;

    handoff_request(self->word, REQUESTER_AWAKE);
    if (!word_set_flags(self->word, &self->seen, FLAG_HANDOFF, wait_now(wait))) { /* 2 */
        handoff_withdraw(self->word);
        return;
    }
    self->has_requested_handoff = true;
    spk_wait_saw(wait, SAW_HANDOFF_COMING);
}

/* ---- Waiting ---- */

/* Lets a little time pass. Returns false if the waiter should park instead. */
static bool spin(struct contender *self)
{
    /* Park instead. A spinner would seize the lock at the next release, while the thread that got
     * the handoff is still in the kernel waking a sleeper. */
    if (self->seen.state == WORD_HANDOFF_PENDING)
        return leave_spinners(self);
    if (wait_is_starving(&self->waiter.wait))
        spk_wait_saw(&self->waiter.wait, SAW_STARVATION);
    return spinners_are_in_word(self)
               ? in_word_spin(&self->waiter.wait, spinners_of(self), self->seen.bits, &self->owed)
               : table_spin(&self->waiter, spinners_of(self));
}

/* A waiter that was woken, or asked for a handoff, needs the very next release to wake it. */
static bool may_rely_on_spinners(const struct contender *self)
{
    return WORD_HAS_CAS && SPINNERS_DEFER_WAKES && !wait_first_woken_at(&self->waiter.wait) &&
           !self->has_requested_handoff &&
           !(self->owed & (spinners_are_in_word(self) ? FLAG_FRONT : ALL_FLAGS));
}

/* Makes sure that somebody owes this waiter a wake-up at `*parking`. Fails if the word changed. */
static bool ask_for_wake_up(struct contender *self, struct parking *parking)
{
    struct wait *wait = &self->waiter.wait;
    const bool is_first = !(self->seen.state & FLAG_PARKED);
    const unsigned flags = FLAG_PARKED | self->owed | (self->is_at_front ? FLAG_FRONT : 0);

    if (may_rely_on_spinners(self) &&
        (spinners_are_in_word(self) ? in_word_rely(wait, spinners_of(self), parking)
                                    : table_rely(&self->waiter, spinners_of(self), parking)))
        return true;
    if (!word_set_flags(self->word, &self->seen, flags, wait_now(wait))) /* 2 */
        return false;
    if (is_first && RELEASE_CAN_WIPE)
        spk_wait_saw(wait, SAW_WIPEABLE_FLAG);
    /* Later sleepers rely on the word's PARKED, which a release may wipe. So set it again later. */
    self->owed |= FLAG_PARKED;
    parking->expected = self->seen.bits;
    return true;
}

/* Lengthens the timeout if others were woken meanwhile. PASSED_OVER shows this process's wake-ups.
 * The only sign of another's is that the word has changed and has PARKED set again. */
static void note_safety_timeout(struct contender *self, struct parking parking,
                                enum park_result result)
{
    const struct word_snapshot seen = word_read(self->word);

    if (arch_load(parking.queue.word) != parking.expected &&
        (result == PARK_PASSED_OVER || (seen.state & FLAG_PARKED)))
        spk_wait_saw(&self->waiter.wait, SAW_QUEUE_MOVE);
    if (result == PARK_STRANDED && !seen.state)
        spk_count(COUNT_RESCUES);
}

static void park(struct contender *self)
{
    const bool is_held = (self->seen.state & WORD_HELD) != 0;
    const uint64_t until = is_held
                               ? waiter_check_stuck(&self->waiter, word_holder(self->word))
                               : min_u64(self->handoff_ends_at, wait_deadline(&self->waiter.wait));
    const struct os_queue queue = word_queue(self->word, self->seen);
    struct parking parking = {queue, self->seen.bits, self->is_at_front, false};

    if (!parks_in_kernel() || (self->seen.state & WORD_UNFLAGGABLE))
        parking = unwakeable;
    else if (is_held && !ask_for_wake_up(self, &parking))
        return;
    else if (self->has_requested_handoff)
        handoff_request(self->word, REQUESTER_ASLEEP);

    const enum park_result result = waiter_park(&self->waiter, parking, until);
    if (result == PARK_WOKEN && parking.queue.word != queue.word) {
        table_return(&self->waiter, spinners_of(self));
    } else if (result == PARK_WOKEN) {
        /* The release cleared FRONT. If this waiter slept at the front, others may still sleep
         * there, so it must set FRONT again for them. */
        self->owed |= self->is_at_front ? FLAG_PARKED | FLAG_FRONT : FLAG_PARKED;
        self->is_at_front = true;
    } else if ((result == PARK_PASSED_OVER || result == PARK_STRANDED) && is_held) {
        note_safety_timeout(self, parking, result);
    }
}

/* Withdraws its flags, and passes on a wake-up that it owes. Fails if the word changed. */
static bool give_up(struct contender *self)
{
    if (leave_spinners(self))
        return false;
    if (!self->owed && !self->has_requested_handoff)
        return true;
    if ((self->seen.state & ALL_FLAGS) && !word_clear_flags(self->word, self->seen)) /* 6 */
        return false;
    if (self->owed || (self->seen.state & FLAG_PARKED))
        wake_one(word_queue(self->word, self->seen), (self->seen.state & FLAG_FRONT) != 0);
    return true;
}

enum contend_result {
    CONTEND_WON,
    CONTEND_GAVE_UP,
    CONTEND_MUST_PARK /* call park(), and contend again */
};

static enum contend_result contend(struct contender *self)
{
    bool has_won = false;

    while (!has_won) {
        self->seen = word_read(self->word);
        self->waiter.counted_holders = (self->seen.state & FLAG_COUNTED) != 0;
        if (may_take(self)) {
            if (!(has_won = try_to_take(self)))
                spk_wait_saw(&self->waiter.wait, SAW_LOST_RACE);
        } else if (wait_is_late(&self->waiter.wait)) {
            if (give_up(self))
                break;
        } else if (should_request_handoff(self)) {
            request_handoff(self);
        } else if (!spin(self)) {
            return CONTEND_MUST_PARK;
        }
    }
    if (self->has_requested_handoff)
        handoff_withdraw(self->word);
    return has_won ? CONTEND_WON : CONTEND_GAVE_UP;
}

#endif
