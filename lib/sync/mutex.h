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
 * While anyone sleeps, a wake-up is owed by one of three: by the holder if the word says PARKED, by
 * the spinners if their count says OWE, or by a waiter that has set PARKED or has been woken. Such
 * a waiter sets PARKED when it takes the lock or sleeps again. Nothing is ever handed
 * to a particular thread.
 */
#ifndef SPK_MUTEX_H
#define SPK_MUTEX_H

#include "contend.h"
#include "wait/backoff.h"
#include "wait/budget.h"
#include "wait/slow_path.h"

#include <errno.h>

/* ---- The slow paths ---- */

/* The first polls of a lone waiter, which read no clock and write nothing that others read.
 * SAW_FREE means that it has the lock. */
static enum sighting poll_briefly(word_t *word, bool counts_win)
{
    struct word_snapshot seen = word_read(word);

    if (!polls_after_collision() || spinners_count(arch_load(word_spinners(word, seen))))
        return SAW_COLLISION;

    const struct win win = diag_prepare_win(false);
    enum sighting sighting = SAW_COLLISION;
    for (int polls = BRIEF_POLLS; polls > 0 && (seen = word_read(word)).state == WORD_HELD; polls--)
        arch_relax();
    if (!seen.state)
        sighting = word_take_after_collision(word, seen) ? SAW_FREE : SAW_LOST_FIRST_RACE; /* 1 */
    diag_settle_win(win, counts_win && sighting == SAW_FREE);
    return sighting;
}

/* A profiler (diag/observer.h) must time every wait. So if there is one, `first` is SAW_NOTHING,
 * and the brief polls are made here, once the wait's start has been recorded. */
static OUT_OF_LINE bool lock_by_waiting(word_t *word, uint64_t deadline, const void *call_site,
                                        enum sighting first)
{
    struct contender self = CONTENDER(word, call_site);
    enum contend_result result = CONTEND_WON;

    waiter_begin(&self.waiter, deadline);
    if (first == SAW_NOTHING && (first = poll_briefly(word, true)) == SAW_FREE)
        spk_wait_read_clock(&self.waiter.wait);
    spk_wait_saw(&self.waiter.wait, first);
    while (first != SAW_FREE && (result = contend(&self)) == CONTEND_MUST_PARK)
        if (REPLACED_KIND & ~setting(SETTING_REPLACE))
            wait_end_after(&self.waiter.wait, 0);
        else
            park(&self);
    waiter_end(&self.waiter, result == CONTEND_WON);
    return result == CONTEND_WON;
}

static OUT_OF_LINE int lock_contended(word_t *word, uint64_t deadline, const void *call_site)
{
    const int saved_errno = errno;
    const enum sighting first = observer() ? SAW_NOTHING : poll_briefly(word, true);
    const bool acquired = first == SAW_FREE || lock_by_waiting(word, deadline, call_site, first);

    if (acquired)
        diag_acquired(word, call_site);
    errno = saved_errno;
    return acquired ? 0 : ETIMEDOUT;
}

/* Tells the diagnostics nothing. A lock that is being handed to a waiter counts as held. */
static bool try_quietly(word_t *word)
{
    for (;;) {
        const struct word_snapshot seen = word_read(word);
        if ((seen.state & WORD_HELD) || (seen.state && handoff_is_awaited(word, seen)))
            return false;
        if (take_as_seen(word, seen, seen.bits, 0, seen.state ? spk_os_now() : 0))
            return true;
    }
}

static OUT_OF_LINE int try_slowly(word_t *word, const void *call_site)
{
    if (!try_quietly(word))
        return EBUSY;
    diag_acquired(word, call_site);
    return 0;
}

static ALWAYS_INLINE uint64_t deadline_for(uint64_t time, bool is_deadline)
{
    return is_deadline ? time : time_after(spk_os_now(), time);
}

static OUT_OF_LINE int acquire_slowly(word_t *word, uint64_t time, bool is_deadline,
                                      const void *call_site)
{
    const struct word_snapshot seen = word_read(word);

    if (!seen.state && word_take(word, seen, seen.bits, 0, 0)) { /* 1 */
        diag_acquired(word, call_site);
        return 0;
    }
    return lock_contended(word, deadline_for(time, is_deadline), call_site);
}

/* Tells the diagnostics nothing. */
static void release_and_wake(word_t *word, bool raced)
{
    const struct word_snapshot seen = word_read(word);
    const struct os_queue queue = word_queue(word, seen);

    if (seen.state & FLAG_HANDOFF)
        handoff_begin(word, WOKEN_COMES_WITHIN);
    const unsigned flags = word_release(word, seen, raced); /* 4 or 5: the lock's last access */
    const bool has_woken = (flags & FLAG_PARKED) && wake_one(queue, (flags & FLAG_FRONT) != 0);

    if ((seen.state & FLAG_COUNTED) && word_spinners(word, seen) != (volatile void *)word)
        table_count_out(word, &spinners_entry_of(word)->spinners);

    /* Nobody was woken. A requester that is awake comes soon, so trylock leaves it the lock for a
     * while. One in another process is taken for dead if PARKED was set and yet nobody slept. */
    if ((seen.state & FLAG_HANDOFF) && !has_woken && spk_os_sees_all_sleepers(queue)) {
        const bool is_awake =
            requester_is(word, REQUESTER_AWAKE) || (queue.shared && !(flags & FLAG_PARKED));
        handoff_set_length(word, is_awake ? HANDOFF_LASTS : 0);
    }
}

static OUT_OF_LINE int release_atomically(word_t *word, bool raced)
{
    const int saved_errno = errno;

    diag_releasing(word);
    release_and_wake(word, raced);
    errno = saved_errno;
    return 0;
}

/* ---- The fast paths. A `time` is a deadline, or else counts from the first failure. ---- */

static ALWAYS_INLINE bool owners_are_tracked(void)
{
    return (arch_load(&spk_slow_path) & SLOW_FOR_OWNERS) != 0;
}

/* Inlined into an exported function, so CALL_SITE() is its caller, read only if it is needed. */
static ALWAYS_INLINE int lock_acquire(word_t *word, uint64_t time, bool is_deadline)
{
    if (LIKELY(!owners_are_tracked() && word_take_free(word))) /* 1 */
        return 0;
    return is_deadline && !owners_are_tracked()
               ? lock_contended(word, time, CALL_SITE())
               : acquire_slowly(word, time, is_deadline, CALL_SITE());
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
    handoff_end(word);
    diag_forget(word);
}

#endif
