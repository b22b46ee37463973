/*
 * A writer that has the mutex of a reader-writer lock, and waits for the readers to leave.
 *
 * A holder may be waiting for a queued reader, or be one whose note is missing. So the writer waits
 * in rounds, and after each it lets a queued thread go first. That thread may have many reads to
 * make, so all of this process's writers then rest for a while.
 *
 * A writer that finds DRAINING cleared has been evicted (eviction.h), and starts again.
 */
#ifndef SPK_DRAINING_H
#define SPK_DRAINING_H

#include "audit.h"
#include "wait/rests.h"

struct round {
    uint32_t number;
    uint32_t fewest_holds;
    uint64_t ends_at;
};

/* Rounds last 1, 2, 1, 4, 1, 2, 1, 8... units. So in the end one outlasts any hold, and yet short
 * ones keep coming for the readers that an old hold is waiting for. */
static uint64_t round_length(const struct round *round)
{
    return (round->number & (0 - round->number)) * STEP_BACK_AFTER;
}

static void begin_round(struct rwlock *lock, const struct wait *wait, struct round *round)
{
    round->number++;
    round->fewest_holds = UINT32_MAX;
    round->ends_at = time_after(wait_now(wait), round_length(round));
    handoff_end(&lock->readers.bits);
    handoff_request(&lock->readers.bits, REQUESTER_AWAKE);
    set_audited(lock, false);
}

/* A round also lasts while readers keep leaving, or a crowd would undo the writer's progress. */
static bool round_goes_on(struct round *round, uint32_t holds, uint64_t now)
{
    if (holds < round->fewest_holds) {
        round->fewest_holds = holds;
        round->ends_at = max_u64(round->ends_at, time_after(now, STEP_BACK_AFTER));
    }
    return now < round->ends_at;
}

static void wait_for_readers(struct rwlock *lock, struct waiter *self, uint32_t bits,
                             uint64_t until)
{
    const struct parking parking = {readers_queue(lock), bits | READERS_PARKED, false, false};

    if (spk_wait_spin(&self->wait))
        return;
    set_audited(lock, true);
    until = min_u64(until, waiter_check_stuck(self, 0));
    handoff_note_sleep(parking.queue.word, wait_now(&self->wait));
    if (!parks_in_kernel()) {
        (void)waiter_park(self, unwakeable, until);
    } else if (cell_swap(&lock->readers, bits, parking.expected)) {
        handoff_request(parking.queue.word, REQUESTER_ASLEEP);
        (void)waiter_park(self, parking, until);
    }
}

/* Releases the mutex, and leaves the lock to its readers until the rest is over or they have gone.
 * It keeps half of its time for another attempt. */
static void take_rest(struct rwlock *lock, struct waiter *self, uint64_t longest)
{
    const struct wait *wait = &self->wait;
    const uint64_t until =
        wait_now(wait) + min_u64(longest, (wait_deadline(wait) - wait_now(wait)) / 2);

    release_and_wake(&lock->mutex, false);
    while (wait_now(wait) < until && must_rest(lock, wait) && has_readers(lock))
        (void)waiter_park(self, unwakeable, until);
}

enum drain_result {
    DRAIN_KEPT_MUTEX, /* readers may remain even so */
    DRAIN_LOST_MUTEX,
    DRAIN_GAVE_UP
};

/* For a writer whose round is over. It keeps the mutex if nobody is queued. */
static enum drain_result step_back(struct rwlock *lock, struct waiter *self,
                                   const struct round *round)
{
    const uint64_t length = round_length(round) / ROUND_PER_REST;
    struct word_snapshot seen = word_read(&lock->mutex);

    if (!(seen.state & ALL_FLAGS))
        return DRAIN_KEPT_MUTEX;
    (void)word_set_flags(&lock->mutex, &seen, FLAG_HANDOFF, wait_now(&self->wait));
    rest_begin(lock, &self->wait, length + WOKEN_COMES_WITHIN);
    take_rest(lock, self, length);
    return DRAIN_LOST_MUTEX;
}

/* Waits for readers, for the mutex's holder. While nobody is queued it stays DRAINING, so that a
 * forked child can evict it. A writer with no time for a whole round joins no rest. */
static enum drain_result drain(struct rwlock *lock, struct waiter *self, struct round *round)
{
    struct wait *wait = &self->wait;
    uint32_t bits;

    if (time_after(wait_now(wait), STEP_BACK_AFTER) < wait_deadline(wait) &&
        must_rest(lock, wait)) {
        take_rest(lock, self, NEVER);
        return DRAIN_LOST_MUTEX;
    }
    begin_round(lock, wait, round);
    (void)readers_change(lock, 0, READERS_DRAINING, 0);
    spk_wait_turn_to(wait, &lock->readers);
    while ((bits = cell_read(&lock->readers)) & READERS_DRAINING) {
        const bool goes_on = bits >= READERS_ONE && !wait_is_late(wait);
        const uint32_t ended = READERS_DRAINING | (shows_no_hold(bits) ? READERS_READING : 0);
        if (goes_on && round_goes_on(round, bits / READERS_ONE, wait_now(wait)))
            wait_for_readers(lock, self, bits, round->ends_at);
        else if (goes_on && !(word_read(&lock->mutex).state & ALL_FLAGS))
            begin_round(lock, wait, round);
        else if (readers_swap_and_wake(lock, bits, bits & ~ended))
            break;
    }
    set_audited(lock, false);
    handoff_withdraw(&lock->readers.bits);
    handoff_end(&lock->readers.bits);
    if (!(bits & READERS_DRAINING))
        return wait_is_late(wait) ? DRAIN_GAVE_UP : DRAIN_LOST_MUTEX;
    /* A writer in another process, which no checker sees, may have had the mutex. */
    if (diag_has_checkers())
        spk_checkers_acquire(&lock->mutex);
    if (bits < READERS_ONE) {
        spk_wait_saw(wait, SAW_FREE);
        return DRAIN_KEPT_MUTEX;
    }
    if (!wait_is_late(wait))
        return step_back(lock, self, round);
    release_and_wake(&lock->mutex, false);
    return DRAIN_GAVE_UP;
}

#endif
