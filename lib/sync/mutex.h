/*
 * The lock algorithm, for any encoding of the word: include one header from word/ first.
 *
 *                 (1) take                      (2) mark
 *        FREE  --------------->  HELD  ------------------------->  HELD + marks
 *         ^ ^                    |  ^                                |  |  |  ^
 *         | +--------------------+  +--------------------------------+  |  |  |
 *         |   (3) unmarked release     (6) a timed waiter gives up      |  |  |
 *         +-------------------------------------------------------------+  |  | (1) take
 *             (4) release, and wake one                                    v  |
 *                                            (5) release, if RESERVED      KEPT
 *
 * Whoever wipes FLAG_PARKED wakes one sleeper, and a waiter that has marked or was woken puts the
 * mark back when it takes the lock or sleeps again. So while anyone sleeps awaiting a wake-up,
 * either the word is marked or a waiter is awake that will mark it. Nothing is ever handed to a
 * particular thread.
 */
#ifndef SPK_MUTEX_H
#define SPK_MUTEX_H

#include "diag/diag.h"
#include "settings/settings.h"
#include "wait/backoff.h"
#include "wait/budget.h"
#include "wait/hints.h"
#include "wait/quantum.h"
#include "wait/slow_path.h"
#include "wait/spinners.h"
#include "wait/watch.h"

#include <errno.h>

/* Most waits end this soon, and taking a seat would cost as much as they do. */
#define SEATLESS_FOR MICROSECOND

/* Between polls (pace.h): about one cache-line transfer, or so many that the holder hardly notices.
 */
#define EAGER_GAP   40
#define PATIENT_GAP (4 * MICROSECOND)

/* How long a kept lock waits for an overdue waiter that may have stalled or died. */
#define KEPT_FOR MILLISECOND

/* A watcher's first sleep (watch.h). Longer than a scheduler tick, which makes its timer cheap. */
#define FENCE_AFTER (10 * MILLISECOND)

/* Sleeps that expect no wake-up grow with the wait, between these bounds. */
#define SHORTEST_NAP (50 * MICROSECOND)
#define LONGEST_NAP  (8 * MILLISECOND)

struct waiter {
    word_t *word;
    const void *call_site;
    struct hints *hints;
    struct word_snapshot seen; /* the latest reading of the word... */
    uint64_t now;              /* ...and of the clock */
    uint64_t started;
    uint64_t deadline;
    uint64_t overdue_at;
    uint64_t stuck_check_at;
    uint64_t budget;
    unsigned parks;
    unsigned expiries; /* parks in a row that ended by timeout */
    unsigned owed;     /* marks to set on taking the lock */
    unsigned wanted;   /* marks to set on parking, besides FLAG_PARKED */
    bool patient;      /* pace.h */
    bool may_spin;     /* the lock has moved since the last spin; a timeout is no sign of that */
    bool has_marked;
    bool watching; /* it set FLAG_PARKED where a plain release could wipe it */
};

static void wake_one(const word_t *word, struct os_queue queue, unsigned marks)
{
    const int saved_errno = errno;
    spk_count(COUNT_WAKES);
    spk_hints_note_wake(word);
    spk_os_wake(queue, (marks & FLAG_FRONT) != 0);
    errno = saved_errno;
}

/* ---- Taking ---- */

/* Those who sleep on a kept lock cannot mark it, so its taker does. */
static unsigned marks_for_taking(struct word_snapshot seen)
{
    return (seen.state & WORD_HANDOFF_PENDING) && setting(SETTING_PARK) == PARK_KERNEL ? FLAG_PARKED
                                                                                       : 0;
}

static bool is_overdue(const struct waiter *self)
{
    return self->now >= self->overdue_at;
}

static bool spinning_pays(const struct waiter *self)
{
    return self->budget != 0 && self->budget == setting(SETTING_SPIN_MAX);
}

static bool was_woken(const struct waiter *self)
{
    return (self->wanted & FLAG_FRONT) != 0;
}

/* Takes the lock unless it is held, or kept for others. A change of seats must not put it off. */
static bool try_to_take(struct waiter *self)
{
    do {
        self->seen = word_read(self->word);
        if (self->seen.state & WORD_HELD)
            return false;
        if ((self->seen.state & WORD_HANDOFF_PENDING) && !is_overdue(self) && !was_woken(self) &&
            self->now < self->deadline) {
            /* Reservations expire here: whoever has waited out a kept lock counts as overdue. */
            self->overdue_at = min_u64(self->overdue_at, self->now + KEPT_FOR);
            return false;
        }
    } while (!word_take(self->word, self->seen, self->owed | marks_for_taking(self->seen))); /* 1 */
    return true;
}

static void reserve_if_overdue(struct waiter *self)
{
    const unsigned state = self->seen.state;
    if (is_overdue(self) && (state & (WORD_HELD | WORD_SEALED | FLAG_HANDOFF)) == WORD_HELD)
        self->has_marked |= word_mark(self->word, &self->seen, FLAG_HANDOFF); /* 2 */
}

/* ---- Spinning ---- */

static bool poll_until(struct waiter *self, uint64_t end)
{
    while (self->now < end) {
        reserve_if_overdue(self);
        /* A reserved lock waits for us, so patience would only idle it. */
        const uint64_t gap = self->patient && !is_overdue(self) ? PATIENT_GAP : EAGER_GAP;
        const uint64_t next = min_u64(self->now + jittered(gap, self->now), end);
        do {
            arch_relax();
            self->now = max_u64(spk_os_now(), self->now + 1); /* even if the clock has stopped */
        } while (self->now < next);
        if (try_to_take(self))
            return true;
    }
    return false;
}

enum spin_result {
    SPIN_WON,
    SPIN_LOST,
    SPIN_CROWDED /* others have all the seats, and their spinning is working */
};

static enum spin_result spin_in_seat(struct waiter *self, uint64_t end, uint64_t longest_spin)
{
    const uint64_t limit = setting(SETTING_SPINNERS);
    /* Not one who owes a mark, since other sleepers depend on it. */
    const bool in_crowd = limit > 1 && spinning_pays(self) && !self->owed;
    volatile uint32_t *seats = word_seats(self->word, self->seen);

    if (!seats)
        seats = &self->hints->seats;
    /* One more seat for the overdue, whom a crowd could otherwise shut out for ever. Most of a big
     * crowd is overdue, so there it is for those whose naps have stopped growing. */
    const bool spare = is_overdue(self) && (!in_crowd || self->now - self->started > LONGEST_NAP);
    if (!seat_take(seats, limit + spare, self->now, longest_spin))
        return in_crowd ? SPIN_CROWDED : SPIN_LOST;
    bool won;
    while (!(won = poll_until(self, min_u64(end, self->now + SEATS_RENEW_AFTER))) &&
           self->now < end)
        seat_renew(seats, self->now);
    seat_leave(seats);
    return won ? SPIN_WON : SPIN_LOST;
}

static enum spin_result spin(struct waiter *self)
{
    const uint64_t most = setting(SETTING_SPIN_MAX);
    const spin_history history = arch_load(&self->hints->history);

    self->budget = most;
    if (setting(SETTING_ADAPT))
        self->budget = policy_budget(history, setting(SETTING_SPIN_MIN), most);
    if (self->patient)
        self->seen = word_read(self->word);
    else if (try_to_take(self))
        return SPIN_WON;
    /* Spinning on a kept lock would snatch it back while its taker wakes the next sleeper. */
    if (most == 0 || (self->seen.state & (FLAG_OUTLASTED | WORD_HANDOFF_PENDING)))
        return SPIN_LOST;

    const uint64_t spent_at = self->now + (policy_probes(history) ? most : self->budget);
    const uint64_t end = min_u64(spent_at, self->deadline);
    enum spin_result result = SPIN_LOST;

    if (!self->patient && poll_until(self, min_u64(self->started + SEATLESS_FOR, end)))
        result = SPIN_WON;
    else if (self->now < end)
        result = spin_in_seat(self, end, most);

    /* A deadline, a crowd and a kept lock say nothing about the holder. */
    const bool outlasted = self->now >= spent_at && (self->seen.state & WORD_HELD);
    if (result == SPIN_WON || outlasted) {
        const spin_history learned = policy_after_spin(history, result == SPIN_WON);
        if (learned != history)
            arch_store(&self->hints->history, learned);
        self->wanted |= outlasted ? FLAG_OUTLASTED : 0;
    }
    return result;
}

/* ---- Parking ---- */

static void count_park(struct waiter *self)
{
    self->parks++;
    spk_count(COUNT_PARKS);
}

/* A lock that is slept on may lie idle, so naps are short. A crowd's lock is busy, and every look
 * at it delays its holder, so there each nap quadruples the wait. */
static void nap(const struct waiter *self, bool crowded, uint64_t until)
{
    const uint64_t waited = self->now - self->started;
    const uint64_t length = max_u64(SHORTEST_NAP, crowded ? 3 * waited : waited / 4);
    spk_os_sleep(min_u64(min_u64(length, LONGEST_NAP), until - self->now));
}

static void note_wake_up(struct waiter *self)
{
    /* Where spinning is hopeless, a reserved lock idles while its waiter wakes. Leaving the
     * holder a turn from here, the front of the queue, bounds that to once in each turn. */
    if (!was_woken(self) && !spinning_pays(self)) {
        const uint64_t turn = policy_turn(setting(SETTING_FAIR_AFTER));
        self->overdue_at = max_u64(self->overdue_at, time_after(spk_os_now(), turn));
    }
    /* Whoever slept at the front may have had company there, whose mark went with ours. */
    self->owed |= FLAG_PARKED | (self->wanted & FLAG_FRONT);
    self->wanted |= FLAG_FRONT;
}

/* Sleeps on the word as last seen. Returns whether that ended by the timeout. */
static bool sleep_on_word(struct waiter *self, uint64_t timeout, uint64_t until)
{
    const uint64_t expiry = time_after(self->now, timeout);

    count_park(self);
    const enum os_wait_result result =
        spk_os_wait(word_queue(self->word, self->seen), self->seen.bits, was_woken(self),
                    min_u64(expiry, until));
    if (result == OS_WOKEN)
        note_wake_up(self);
    else if (result == OS_REFUSED)
        nap(self, false, until);
    self->may_spin = result == OS_WOKEN || result == OS_CHANGED;
    self->expiries = result == OS_EXPIRED ? self->expiries + 1 : 0;
    return result == OS_EXPIRED && expiry < until;
}

/* Its expiry is expected, so it says nothing against spinning again. */
static void sleep_briefly(struct waiter *self, uint64_t until)
{
    sleep_on_word(self, SHORTEST_NAP, until);
    self->expiries = 0;
    self->may_spin = true;
}

/* Grows with each expiry, so that a long wait costs few wake-ups. */
static uint64_t safety_timeout(const struct waiter *self, bool secure)
{
    const uint64_t rescue = setting(SETTING_RESCUE_AFTER);
    const unsigned doublings = (unsigned)min_u64(self->expiries, 7);

    if (rescue == NEVER)
        return secure ? NEVER : FENCE_AFTER << doublings;
    return min_u64((self->watching ? min_u64(FENCE_AFTER, rescue) : rescue) << doublings,
                   8 * rescue);
}

static void sleep_until_woken(struct waiter *self, bool secure, uint64_t until)
{
    const uint32_t wakes = arch_load(&self->hints->wakes);
    /* It is no rescue if the wake-up went to another sleeper. */
    if (sleep_on_word(self, safety_timeout(self, secure), until) &&
        arch_load(&self->hints->wakes) == wakes && !(word_read(self->word).state & WORD_HELD))
        spk_count(COUNT_RESCUES);
}

static void park_on_held(struct waiter *self, uint64_t until)
{
    const bool first_to_mark = !(self->seen.state & FLAG_PARKED);
    if (!word_mark(self->word, &self->seen, FLAG_PARKED | self->wanted)) /* 2 */
        return;
    self->has_marked = true;
    self->owed |= FLAG_PARKED; /* others may sleep on this mark, and it may be wiped unseen */
    self->wanted &= ~(unsigned)FLAG_OUTLASTED;
    self->watching |= first_to_mark && word_allows_plain_release(self->seen);

    const bool watching = self->watching && spk_watch_is_needed();
    const bool guest = watching && spk_watch_post(self->word);
    const bool secure = !watching || (self->expiries > 0 && spk_watch_secure());

    /* Where spinning pays, a long hold means a preempted holder. Wake-ups then come one by one,
     * each needing a CPU, so all who ran into it look again rather than leave their own idle. */
    if (self->parks == 0 && spinning_pays(self))
        sleep_briefly(self, until);
    else
        sleep_until_woken(self, secure, until);
    if (guest)
        spk_watch_leave(self->word);
}

/* Waits without a seat, at most until `until`. Returns true only if it took the lock. */
static bool park(struct waiter *self, bool crowded, uint64_t until)
{
    const uint64_t how = setting(SETTING_PARK);
    const unsigned state = self->seen.state;

    if (how == PARK_NEVER)
        return poll_until(self, min_u64(until, self->now + KEPT_FOR));

    /* Behind other sleepers a reservation would serve them, not us. */
    if (!crowded && (was_woken(self) || !(state & FLAG_PARKED)))
        reserve_if_overdue(self);

    /* A crowd leaves no marks: each would cost the lock a wake-up, though it is far from idle. */
    if (crowded || how == PARK_SLEEP || (state & WORD_SEALED)) {
        count_park(self);
        nap(self, crowded, until);
        self->may_spin = crowded;
    } else if (state & WORD_HANDOFF_PENDING) {
        sleep_on_word(self, KEPT_FOR, until);
    } else {
        park_on_held(self, until);
    }
    return false;
}

/* Leaves no mark, since the point is to be off the CPU for a moment (turn.h). */
static void step_aside(struct waiter *self)
{
    self->seen = word_read(self->word);
    if (!(self->seen.state & WORD_HELD) || setting(SETTING_PARK) != PARK_KERNEL ||
        self->now >= self->deadline)
        return;
    sleep_briefly(self, self->deadline);
    self->now = spk_os_now();
}

/* Withdraws this waiter's marks, and passes on a wake-up that it may have used. */
static bool give_up(struct waiter *self)
{
    if (!self->has_marked && !self->owed)
        return true;
    if ((self->seen.state & ALL_FLAGS) && !word_unmark(self->word, self->seen)) /* 6 */
        return false;
    if (self->owed || (self->seen.state & FLAG_PARKED))
        wake_one(self->word, word_queue(self->word, self->seen), self->seen.state);
    return true;
}

/* ---- The slow paths ---- */

/* Announces a stuck lock. Returns when to look again. */
static uint64_t check_stuck(struct waiter *self)
{
    const uint64_t due =
        max_u64(self->stuck_check_at, time_after(self->started, setting(SETTING_STUCK_AFTER)));
    if (self->now < due)
        return due;
    if (!(self->seen.state & WORD_HELD))
        return NEVER;
    self->stuck_check_at = spk_stuck_check(self->word, self->now - self->started, self->call_site);
    return self->stuck_check_at;
}

static bool wait_for_lock(struct waiter *self)
{
    for (;;) {
        const enum spin_result spun = self->may_spin ? spin(self) : SPIN_LOST;
        self->may_spin = false;
        if (spun == SPIN_WON || try_to_take(self))
            return true;
        if (self->now >= self->deadline) {
            if (give_up(self))
                return false;
            continue;
        }
        if (park(self, spun == SPIN_CROWDED, min_u64(self->deadline, check_stuck(self))))
            return true;
        self->now = spk_os_now();
    }
}

static OUT_OF_LINE int lock_contended(word_t *word, uint64_t deadline, const void *call_site)
{
    const int saved_errno = errno;
    struct observation observation;
    struct waiter self = {
        .word = word, .call_site = call_site, .deadline = deadline, .may_spin = true};

    self.now = self.started = spk_os_now();
    self.overdue_at = time_after(self.now, setting(SETTING_FAIR_AFTER));
    self.hints = spk_hints_for(word, self.now);
    self.patient = spk_pace_is_patient(word, self.hints, self.now);
    observer_wait_begins(&observation, word, call_site);
    if (turn_is_over(self.hints, self.now))
        step_aside(&self);

    const bool acquired = wait_for_lock(&self);

    spk_count(!acquired ? COUNT_TIMEOUTS : self.parks ? COUNT_PARKED_WINS : COUNT_SPIN_WINS);
    if (acquired) {
        diag_acquired(word, call_site);
        turn_note_wait(self.hints, self.now - self.started, self.now);
    }
    observer_wait_ends(&observation, acquired, self.now - self.started, self.parks, self.budget);
    errno = saved_errno;
    return acquired ? 0 : ETIMEDOUT;
}

static OUT_OF_LINE int release_atomically(word_t *word)
{
    diag_releasing(word);

    const struct word_snapshot seen = word_read(word);
    const struct os_queue queue = word_queue(word, seen);
    const bool watched =
        word_allows_plain_release(seen) && watch_is_posted(word) && spk_watch_clear(word);
    const unsigned marks = word_release(word, seen); /* 4 or 5: the last access to the lock */

    if (arch_load(detour_cell(word)) & DETOUR_TRIAL)
        spk_pace_count_turn(word);
    if (watched || (marks & FLAG_PARKED))
        wake_one(word, queue, marks);
    return 0;
}

static OUT_OF_LINE int wake_watcher(word_t *word)
{
    /* The word may be gone, but one that allows a plain release needs no reading to be named. */
    const struct word_snapshot unmarked = {0, 0};
    if (watch_is_posted(word))
        wake_one(word, word_queue(word, unmarked), 0);
    return 0;
}

static ALWAYS_INLINE bool acquiring_needs_care(void)
{
    return (arch_load(&spk_slow_path) & (uint32_t)SLOW_ON_ACQUIRE) != 0;
}

static OUT_OF_LINE bool take_with_care(word_t *word, const void *call_site)
{
    const struct word_snapshot seen = word_read(word);
    if (seen.state || !word_take(word, seen, 0)) /* 1 */
        return false;
    diag_acquired(word, call_site);
    return true;
}

static OUT_OF_LINE int acquire_with_care(word_t *word, uint64_t deadline, const void *call_site)
{
    return take_with_care(word, call_site) ? 0 : lock_contended(word, deadline, call_site);
}

static OUT_OF_LINE int acquire_within_slowly(word_t *word, uint64_t time, const void *call_site)
{
    if (acquiring_needs_care() && take_with_care(word, call_site))
        return 0;
    return lock_contended(word, time_after(spk_os_now(), time), call_site);
}

/* ---- The fast paths ---- */

/* Inlined into an exported function, so CALL_SITE() is its caller, read only if it is needed. */
static ALWAYS_INLINE int lock_acquire(word_t *word, uint64_t deadline)
{
    if (UNLIKELY(acquiring_needs_care()))
        return acquire_with_care(word, deadline, CALL_SITE());
    return LIKELY(word_take_free(word)) ? 0 : lock_contended(word, deadline, CALL_SITE()); /* 1 */
}

/* Tries first, so that an idle lock costs no reading of the clock. */
static ALWAYS_INLINE int lock_acquire_within(word_t *word, uint64_t time)
{
    if (LIKELY(!acquiring_needs_care() && word_take_free(word))) /* 1 */
        return 0;
    return acquire_within_slowly(word, time, CALL_SITE());
}

/* Takes a kept lock too: a reservation must not make an idle lock look busy. */
static ALWAYS_INLINE int lock_try(word_t *word)
{
    for (;;) {
        const struct word_snapshot seen = word_read(word);
        if (seen.state & WORD_HELD)
            return EBUSY;
        if (word_take(word, seen, marks_for_taking(seen))) { /* 1 */
            diag_acquired(word, CALL_SITE());
            return 0;
        }
    }
}

static ALWAYS_INLINE int lock_release(word_t *word)
{
    const volatile uint32_t *detours = detour_cell(word);
    if (UNLIKELY(arch_load(detours) != DETOUR_NONE || !word_release_unmarked(word))) /* 3 */
        return release_atomically(word);
    arch_compiler_barrier(); /* pairs with the fence in spk_watch_secure() */
    return LIKELY(arch_load(detours) == DETOUR_NONE) ? 0 : wake_watcher(word);
}

/* For init and destroy: drops what this process knows about the address. */
static inline void lock_forget(word_t *word)
{
    spk_hints_forget(word);
    (void)spk_watch_clear(word);
    diag_forget(word);
}

#endif
