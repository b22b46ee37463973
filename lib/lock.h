/*
 * The lock algorithm, for any encoding of the word: include one header from word/ first.
 *
 *                 (1) take                      (2) mark
 *        FREE  --------------->  HELD  ------------------------->  HELD + marks
 *         ^ ^                    |  ^                                |  |  |  ^
 *         | +--------------------+  +--------------------------------+  |  |  |
 *         |   (3) plain release        (6) a timed waiter gives up      |  |  |
 *         +-------------------------------------------------------------+  |  | (1) take
 *             (4) release, and wake one                                    v  |
 *                                            (5) release, if RESERVED      KEPT
 *
 * Whoever wipes MARK_SLEEPERS wakes one sleeper, and a waiter that has slept puts the mark back
 * when it takes the lock or sleeps again. So while anyone sleeps, either the word is marked or a
 * waiter is awake that will mark it. Nothing is ever handed to a particular thread.
 */
#ifndef SPK_LOCK_H
#define SPK_LOCK_H

#include "advice.h"
#include "care.h"
#include "counters.h"
#include "observer.h"
#include "pace.h"
#include "policy.h"
#include "seats.h"
#include "settings/settings.h"
#include "stuck.h"
#include "watch.h"

#include <errno.h>

/* How long a kept lock waits for an overdue waiter that may have stalled or died. */
#define KEPT_FOR MILLISECOND

/* A watcher's first sleep (watch.h). Longer than a scheduler tick, which makes its timer cheap. */
#define FENCE_AFTER (10 * MILLISECOND)

/* Timed sleeps, where no wake-up can be had, grow with the wait between these bounds. */
#define SHORTEST_NAP (50 * MICROSECOND)
#define LONGEST_NAP  (8 * MILLISECOND)

#ifndef PATIENT_GAP
#define PATIENT_GAP (3 * MICROSECOND)
#endif

struct waiter {
    word_t *word;
    const void *call_site;
    struct advice *advice;
    struct sight seen; /* the latest reading of the word... */
    uint64_t now;      /* ...and of the clock */
    uint64_t started;
    uint64_t deadline;
    uint64_t overdue_at;
    uint64_t budget;
    unsigned parks;
    unsigned expiries; /* parks in a row that ended by timeout */
    unsigned owed;     /* marks to set on taking the lock */
    unsigned wanted;   /* marks to set on parking, besides MARK_SLEEPERS */
    bool patient;
    bool has_marked;
    bool watching; /* it set MARK_SLEEPERS where a plain release could wipe it */
    bool stuck;
};

static void wake_one(struct os_queue queue, unsigned marks)
{
    const int saved_errno = errno;
    spk_count(COUNT_WAKES);
    spk_os_wake(queue, (marks & MARK_FRONT) != 0);
    errno = saved_errno;
}

static inline void announce_owner(word_t *word)
{
    if (arch_load(&spk_care) & CARE_ABOUT_OWNERS)
        spk_care_acquired(word);
}

/* Those who sleep on a kept lock cannot mark it, so its taker does. */
static unsigned marks_for_taking(struct sight seen)
{
    return (seen.state & WORD_KEPT) && setting(SETTING_PARK) == PARK_KERNEL ? MARK_SLEEPERS : 0;
}

/* ---- Spinning ---- */

/* Looks once. Takes the lock if it may; if it is overdue, reserves the next turn. */
static bool poll_once(struct waiter *self)
{
    const bool overdue = self->now >= lesser(self->overdue_at, self->deadline);

    self->seen = word_read(self->word);
    const unsigned state = self->seen.state;
    if (!(state & WORD_HELD))
        return (overdue || !(state & WORD_KEPT)) &&
               word_take(self->word, self->seen, self->owed | marks_for_taking(self->seen)); /* 1 */

    if (self->now >= self->overdue_at && !(state & (MARK_RESERVED | WORD_SEALED)))
        self->has_marked |= word_mark(self->word, &self->seen, MARK_RESERVED); /* 2 */
    return false;
}

static bool poll_until(struct waiter *self, uint64_t end)
{
    while (self->now < end) {
        /* The clock's low bits are the jitter that keeps spinners out of step. */
        const uint64_t gap = self->patient ? PATIENT_GAP + scatter((uintptr_t)self->now, 11) : 0;
        const uint64_t next = lesser(self->now + gap, end);
        do {
            arch_relax();
            self->now = spk_os_now();
        } while (self->now < next);
        if (poll_once(self))
            return true;
    }
    return false;
}

static bool spin(struct waiter *self)
{
    const uint64_t most = setting(SETTING_SPIN_MAX);
    const spin_history history = arch_load(&self->advice->history);
    const bool adapts = setting(SETTING_ADAPT) != 0;

    self->budget = adapts ? policy_budget(history, setting(SETTING_SPIN_MIN), most) : most;
    if (most == 0 || (self->seen.state & MARK_OUTLASTED))
        return false;

    volatile uint32_t *seats = word_seats(self->word, self->seen);
    if (!seats)
        seats = &self->advice->seats;
    if (!seat_take(seats, setting(SETTING_SPINNERS), self->now, most))
        return false;
    const uint64_t end = time_after(self->now, policy_probes(history) ? most : self->budget);
    const bool won = poll_until(self, lesser(end, self->deadline));
    seat_leave(seats);

    if (won || end <= self->deadline) {
        const spin_history learned = policy_after_spin(history, won);
        if (learned != history)
            arch_store(&self->advice->history, learned);
        if (!won)
            self->wanted |= MARK_OUTLASTED;
    }
    return won;
}

/* ---- Parking ---- */

static void count_park(struct waiter *self)
{
    self->parks++;
    spk_count(COUNT_PARKS);
}

static void nap(struct waiter *self, uint64_t until)
{
    const uint64_t length = greater(SHORTEST_NAP, (self->now - self->started) / 4);
    spk_os_sleep(lesser(lesser(length, LONGEST_NAP), until - self->now));
    self->expiries = 1;
}

/* Grows with each expiry, so that a long wait costs few wake-ups. */
static uint64_t safety_timeout(const struct waiter *self, bool watching, bool secure)
{
    const uint64_t rescue = setting(SETTING_RESCUE_AFTER);
    const unsigned doublings = (unsigned)lesser(self->expiries, 7);

    if (rescue == NEVER)
        return secure ? NEVER : FENCE_AFTER << doublings;
    return lesser((watching ? lesser(FENCE_AFTER, rescue) : rescue) << doublings, 8 * rescue);
}

/* Sleeps on the word as last seen. Returns whether that ended by the timeout. */
static bool sleep_on_word(struct waiter *self, uint64_t timeout, uint64_t until)
{
    const uint64_t expiry = time_after(self->now, timeout);
    const enum os_wait_result result =
        spk_os_wait(word_queue(self->word, self->seen), self->seen.bits,
                    (self->wanted & MARK_FRONT) != 0, lesser(expiry, until));

    /* Even without sleeping: others may have gone to sleep on a mark of ours that was wiped. */
    self->owed = MARK_SLEEPERS;
    self->expiries = result == OS_EXPIRED ? self->expiries + 1 : 0;
    if (result == OS_WOKEN)
        self->wanted |= MARK_FRONT;
    else if (result == OS_REFUSED)
        nap(self, until);
    return result == OS_EXPIRED && expiry < until;
}

static void park_on_held(struct waiter *self, uint64_t until)
{
    const bool first_to_mark = !(self->seen.state & MARK_SLEEPERS);
    if (!word_mark(self->word, &self->seen, MARK_SLEEPERS | self->wanted)) /* 2 */
        return;
    self->has_marked = true;
    self->wanted &= ~(unsigned)MARK_OUTLASTED;
    self->watching |= first_to_mark && word_allows_plain_release(self->seen);

    const bool watching = self->watching && spk_watch_is_needed();
    const bool guest = watching && spk_watch_post(self->word);
    const bool secure = !watching || (self->expiries > 0 && spk_watch_secure());

    count_park(self);
    const bool timed_out = sleep_on_word(self, safety_timeout(self, self->watching, secure), until);
    if (guest)
        spk_watch_leave(self->word);
    if (timed_out && !(word_read(self->word).state & WORD_HELD))
        spk_count(COUNT_RESCUES);
}

/* Waits without a seat, at most until `until`. Returns true only if it took the lock. */
static bool park(struct waiter *self, uint64_t until)
{
    const uint64_t how = setting(SETTING_PARK);
    const unsigned state = self->seen.state;

    /* Reservations expire here: whoever has waited out a kept lock counts as overdue. */
    if (state & WORD_KEPT)
        self->overdue_at = lesser(self->overdue_at, self->now + KEPT_FOR);

    if (how == PARK_NEVER)
        return poll_until(self, lesser(until, self->now + KEPT_FOR));
    if (!(state & (WORD_HELD | WORD_KEPT)))
        return false;
    if (how == PARK_SLEEP || (state & WORD_SEALED)) {
        count_park(self);
        nap(self, until);
    } else if (state & WORD_KEPT) {
        count_park(self);
        sleep_on_word(self, KEPT_FOR, until);
    } else {
        park_on_held(self, until);
    }
    return false;
}

/* Withdraws this waiter's marks, and passes on a wake-up that it may have used. */
static bool give_up(struct waiter *self)
{
    if (!self->has_marked && !self->owed)
        return true;
    if ((self->seen.state & ALL_MARKS) && !word_unmark(self->word, self->seen)) /* 6 */
        return false;
    if (self->owed || (self->seen.state & MARK_SLEEPERS))
        wake_one(word_queue(self->word, self->seen), self->seen.state);
    return true;
}

/* ---- The slow path ---- */

/* Announces a stuck lock once. Returns when to look again. */
static uint64_t check_stuck(struct waiter *self)
{
    const uint64_t stuck_at = time_after(self->started, setting(SETTING_STUCK_AFTER));
    if (!self->stuck && self->now >= stuck_at && (self->seen.state & WORD_HELD)) {
        self->stuck = true;
        spk_stuck_begin(self->word, self->now - self->started, self->call_site);
    }
    return self->now >= stuck_at ? NEVER : stuck_at;
}

static bool wait_for_lock(struct waiter *self)
{
    bool may_spin = true;

    for (;;) {
        /* The first attempt has only just failed, and patience means not looking again at once. */
        if (self->patient && may_spin && !self->parks && self->now < self->deadline)
            self->seen = word_read(self->word);
        else if (poll_once(self))
            return true;
        if (self->now >= self->deadline) {
            if ((self->seen.state & WORD_HELD) && give_up(self))
                return false;
            continue;
        }
        if (may_spin) {
            may_spin = false;
            if (spin(self))
                return true;
            continue;
        }

        const unsigned parks = self->parks;
        if (park(self, lesser(self->deadline, check_stuck(self))))
            return true;
        self->now = spk_os_now();
        /* A wake-up means that the lock moved. A timeout is no reason to spin again. */
        may_spin = self->parks != parks && self->expiries == 0;
    }
}

static OUT_OF_LINE int lock_contended(word_t *word, uint64_t deadline, const void *call_site)
{
    const int saved_errno = errno;
    struct observation observation;
    struct waiter self = {.word = word, .call_site = call_site, .deadline = deadline};

    self.now = self.started = spk_os_now();
    self.overdue_at = time_after(self.now, setting(SETTING_FAIR_AFTER));
    self.advice = spk_advice_for(word, self.now);
    self.patient = spk_pace_is_patient(word, self.advice, self.now);
    observer_wait_begins(&observation, word, call_site);

    const bool acquired = wait_for_lock(&self);

    spk_count(!acquired ? COUNT_TIMEOUTS : self.parks ? COUNT_PARKED_WINS : COUNT_SPIN_WINS);
    if (acquired)
        announce_owner(word);
    if (self.stuck)
        spk_stuck_end(word, acquired);
    observer_wait_ends(&observation, acquired, self.now - self.started, self.parks, self.budget);
    errno = saved_errno;
    return acquired ? 0 : ETIMEDOUT;
}

static OUT_OF_LINE int release_atomically(word_t *word)
{
    if (arch_load(&spk_care) & CARE_ABOUT_OWNERS)
        spk_care_releasing(word);

    const struct sight seen = word_read(word);
    const struct os_queue queue = word_queue(word, seen);
    const bool watched = word_allows_plain_release(seen) && spk_watch_clear(word);
    const unsigned marks = word_release(word, seen); /* 4 or 5: the last access to the lock */

    if (arch_load(detour_cell(word)) & DETOUR_TRIAL)
        spk_pace_count_turn(word);
    if (watched || (marks & MARK_SLEEPERS))
        wake_one(queue, marks);
    return 0;
}

static OUT_OF_LINE int wake_watcher(word_t *word)
{
    /* The word may be gone, but one that allows a plain release needs no reading to be named. */
    const struct sight unmarked = {0, 0};
    if (watch_is_posted(word))
        wake_one(word_queue(word, unmarked), 0);
    return 0;
}

/* ---- The fast paths ---- */

static OUT_OF_LINE bool take_with_care(word_t *word)
{
    const struct sight seen = word_read(word);
    if (seen.state || !word_take(word, seen, 0)) /* 1 */
        return false;
    announce_owner(word);
    return true;
}

static OUT_OF_LINE int acquire_with_care(word_t *word, uint64_t deadline, const void *call_site)
{
    return take_with_care(word) ? 0 : lock_contended(word, deadline, call_site);
}

static ALWAYS_INLINE int lock_acquire(word_t *word, uint64_t deadline, const void *call_site)
{
    if (UNLIKELY(arch_load(&spk_care) & (uint32_t)CARE_ON_ACQUIRE))
        return acquire_with_care(word, deadline, call_site);
    return LIKELY(word_take_free(word)) ? 0 : lock_contended(word, deadline, call_site); /* 1 */
}

/* Takes a kept lock too: a reservation must not make an idle lock look busy. */
static ALWAYS_INLINE int lock_try(word_t *word)
{
    for (;;) {
        const struct sight seen = word_read(word);
        if (seen.state & WORD_HELD)
            return EBUSY;
        if (word_take(word, seen, marks_for_taking(seen))) { /* 1 */
            announce_owner(word);
            return 0;
        }
    }
}

static ALWAYS_INLINE int lock_release(word_t *word)
{
    const volatile uint32_t *detours = detour_cell(word);
    if (UNLIKELY(arch_load(detours) != DETOUR_NONE) || UNLIKELY(!word_release_plain(word))) /* 3 */
        return release_atomically(word);
    arch_compiler_barrier(); /* pairs with the fence in spk_watch_secure() */
    return LIKELY(arch_load(detours) == DETOUR_NONE) ? 0 : wake_watcher(word);
}

/* For init and destroy: drops what this process knows about the address. */
static inline void lock_forget(word_t *word)
{
    spk_advice_forget(word);
    spk_stuck_forget_holder(word);
    observer_lock_gone(word);
}

#endif
