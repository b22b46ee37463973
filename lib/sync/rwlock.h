/*
 * The reader-writer lock's protocol: a mutex, and the readers of readers.h. A writer holds the
 * mutex, which keeps new readers out, and waits for the old ones to leave.
 *
 *     reader                          writer
 *     add a hold                      take the mutex
 *     fence               <---->      fence
 *     back out if the mutex is held   wait until there is no hold
 *
 * A reader that has spun in vain queues for the mutex like a writer, adds its hold, and releases
 * the mutex at once. So the mutex's fairness is this lock's, and nobody starves. It takes the mutex
 * as READER, which keeps no other reader out.
 *
 * A reader that already holds the lock would deadlock if it queued behind a waiting writer. So if
 * it seems to (passing.h), it passes the writer: while the lock is READING or, on a shared lock,
 * DRAINING (draining.h). A writer that has the mutex and is not DRAINING cannot be evicted. So
 * rather than fail or queue, any reader passes it while the lock is READING.
 */
#ifndef SPK_RWLOCK_H
#define SPK_RWLOCK_H

#include "draining.h"
#include "eviction.h"
#include "passing.h"

enum access {
    READING,
    WRITING
};

static ALWAYS_INLINE bool has_writer(const struct rwlock *lock)
{
    return (word_read(&lock->mutex).state & (WORD_HELD | FLAG_READER)) == WORD_HELD;
}

/* ---- Telling the diagnostics. Readers synchronise with writers, and not with each other. ---- */

static ALWAYS_INLINE bool is_watched(void)
{
    return diag_has_checkers() || (arch_load(&spk_slow_path) & ~(uint32_t)SLOW_ATOMIC_RELEASE);
}

static OUT_OF_LINE void tell_acquired(struct rwlock *lock, enum access access,
                                      const void *call_site)
{
    diag_acquired(&lock->mutex, call_site);
    if (!diag_has_checkers())
        return;
    spk_checkers_exempt(&lock->readers.bits);
    spk_checkers_acquire(access == READING ? (const volatile void *)lock : &lock->readers.bits);
}

static ALWAYS_INLINE int acquired(struct rwlock *lock, enum access access, const void *call_site)
{
    if (UNLIKELY(is_watched()))
        tell_acquired(lock, access, call_site);
    return 0;
}

static ALWAYS_INLINE int noted(struct reader self, int result)
{
    if (LIKELY(result == 0))
        note_hold(self);
    return result;
}

/* ---- Single attempts ---- */

/* For a reader that has added its hold. */
static ALWAYS_INLINE bool meets_no_writer(const struct rwlock *lock)
{
    light_fence(); /* pairs with the first fence in readers_have_left() */
    const bool is_free = !has_writer(lock);
    light_fence(); /* pairs with the mutex's release */
    return is_free;
}

/* A writer may have come, cleared IN_TABLE and gone. The next one would not search the slots. */
static ALWAYS_INLINE bool slot_will_be_seen(const struct rwlock *lock)
{
    const bool is_open = (cell_read(&lock->readers) & READERS_IN_TABLE) != 0;
    light_fence(); /* pairs with readers_open_table() */
    return is_open;
}

/* 0, EBUSY or EAGAIN. */
static ALWAYS_INLINE int try_to_read(struct rwlock *lock, struct reader_row *row)
{
    while (LIKELY(!has_writer(lock))) {
        const uint32_t bits = cell_read(&lock->readers);

        if ((bits & READERS_IN_TABLE) && LIKELY(row_is_common(row)) && slot_enter(row, lock)) {
            if (LIKELY(meets_no_writer(lock) && slot_will_be_seen(lock)))
                return 0;
        } else if (UNLIKELY(bits >= READERS_FULL)) {
            return EAGAIN;
        } else if (UNLIKELY(!cell_swap(&lock->readers, bits, bits + READERS_ONE))) {
            continue;
        } else if (LIKELY(meets_no_writer(lock))) {
            if (!(bits & READERS_READING)) {
                if (is_shared(lock))
                    streak_end(lock);
                else
                    (void)readers_change(lock, 0, READERS_READING, 0);
            }
            if (UNLIKELY(bits >= READERS_ONE && !(bits & READERS_IN_TABLE)))
                readers_open_table(lock, bits);
            return 0;
        }
        (void)readers_leave(lock, row);
    }
    return EBUSY;
}

/* Like try_to_read(), but passes a writer that is sure not to have the lock yet, unless the word
 * has one of these bits. */
static int try_to_pass(struct rwlock *lock, struct reader_row *row, uint32_t unless)
{
    const int result = try_to_read(lock, row);
    const uint32_t proof = is_shared(lock) ? READERS_DRAINING : READERS_READING;
    uint32_t bits;

    while (result == EBUSY && ((bits = cell_read(&lock->readers)) & proof) && !(bits & unless)) {
        if (bits >= READERS_FULL)
            return EAGAIN;
        if (cell_swap(&lock->readers, bits, bits + READERS_ONE)) {
            light_fence(); /* pairs with the swap that set the proof */
            return 0;
        }
    }
    return result;
}

static int pass_writer(struct rwlock *lock, struct reader self)
{
    const int result = try_to_pass(lock, self.row, 0);

    if (result == 0 && is_audited(lock))
        audit_note_pass(lock);
    return result;
}

static int try_to_read_again(struct rwlock *lock, struct reader self, enum waited waited)
{
    return may_pass(lock, self, waited) ? pass_writer(lock, self) : try_to_read(lock, self.row);
}

/* For the mutex's holder. If they have, it now has the lock for writing. */
static ALWAYS_INLINE bool readers_have_left(struct rwlock *lock)
{
    light_fence(); /* pairs with the first fence in meets_no_writer() */
    uint32_t bits = cell_read(&lock->readers);
    if (UNLIKELY(bits & READERS_IN_TABLE)) {
        readers_gather(lock);
        bits = cell_read(&lock->readers);
    }
    const bool have_left =
        shows_no_hold(bits) &&
        (!(bits & READERS_READING) || cell_swap(&lock->readers, bits, bits - READERS_READING));
    light_fence(); /* pairs with slot_leave() and readers_leave_count() */
    return have_left;
}

/* ---- The slow paths ---- */

/* A profiler must time every wait, so under one nothing is tried before waiter_begin(). */
static int unless_observed(int polls)
{
    return observer() ? 0 : polls;
}

static bool wait_for_mutex(struct rwlock *lock, struct contender *self)
{
    for (;;) {
        const enum contend_result result = contend(self);
        if (result == CONTEND_WON)
            return true;
        if (evict_writer(lock, self->role ? wait_elapsed(&self->waiter.wait) : 0))
            continue;
        if (result == CONTEND_GAVE_UP)
            return false;
        park(self);
    }
}

static int write_by_waiting(struct rwlock *lock, struct contender *self, uint64_t deadline,
                            bool has_mutex)
{
    struct waiter *waiter = &self->waiter;
    const enum sighting first =
        has_mutex ? SAW_FREE : (observer() ? SAW_COLLISION : poll_briefly(&lock->mutex, false));

    self->has_more_to_wait_for = true;
    for (int polls = unless_observed(wait_brief_polls()); first == SAW_FREE && polls > 0; polls--) {
        if (readers_have_left(lock)) {
            waiter_count_win(waiter);
            return 0;
        }
        arch_relax();
    }
    waiter_begin(waiter, deadline);
    spk_wait_saw(&waiter->wait, first);
    has_mutex = first == SAW_FREE || wait_for_mutex(lock, self);
    for (struct round round = {.number = 0}; has_mutex && !readers_have_left(lock);) {
        const enum drain_result result = drain(lock, waiter, &round);
        if (result == DRAIN_KEPT_MUTEX)
            continue;
        contend_afresh(self);
        spk_wait_turn_to(&waiter->wait, lock);
        has_mutex = result == DRAIN_LOST_MUTEX && wait_for_mutex(lock, self);
        rest_end(lock, &waiter->wait);
    }
    if (has_mutex)
        waiter_count_win(waiter);
    waiter_end(waiter, has_mutex);
    return has_mutex ? 0 : ETIMEDOUT;
}

static int read_through_mutex(struct rwlock *lock, struct contender *self)
{
    self->role = FLAG_READER;
    if (!wait_for_mutex(lock, self))
        return ETIMEDOUT;

    streak_end(lock);
    const bool has_room = cell_read(&lock->readers) < READERS_FULL;
    if (has_room)
        (void)readers_change(lock, READERS_ONE, is_shared(lock) ? 0 : READERS_READING, 0);
    release_and_wake(&lock->mutex, false);
    return has_room ? 0 : EAGAIN;
}

/* A nested read must not time out, but to let every suspect pass could starve the writer. So a
 * reader that may hold the lock stays in the queue, and passes unchecked only as a last resort. */
static int read_past_deadline(struct rwlock *lock, struct contender *self, struct reader reader)
{
    struct wait *wait = &self->waiter.wait;
    const uint64_t began = wait_now(wait);

    while (may_hold(lock, reader, true)) {
        const uint64_t overtime = wait_now(wait) - began;
        int result = overtime < PASSES_AFTER_OVERTIME
                         ? try_to_read_again(lock, reader, WAITED_TO_DEADLINE)
                         : pass_writer(lock, reader);

        if (result != EBUSY) {
            waiter_count_win(&self->waiter);
            return result;
        }
        if (overtime >= LONGEST_OVERTIME)
            break;
        contend_afresh(self);
        self->is_at_front = true; /* each look has cost it its place in the queue */
        wait_end_after(wait, min_u64(overtime + FIRST_OVERTIME, STEP_BACK_AFTER));
        if ((result = read_through_mutex(lock, self)) != ETIMEDOUT)
            return result;
    }
    return ETIMEDOUT;
}

static int read_by_waiting(struct rwlock *lock, struct contender *self, uint64_t deadline)
{
    const struct reader reader = own_reader(lock);
    struct waiter *waiter = &self->waiter;
    int result = observer() ? EBUSY : try_to_read_again(lock, reader, WAITED_BRIEFLY);

    for (int polls = unless_observed(polls_after_collision()); result == EBUSY && polls > 0;
         polls--) {
        arch_relax();
        result = try_to_read_again(lock, reader, WAITED_BRIEFLY);
    }
    if (result != EBUSY) {
        waiter_count_win(waiter);
        return result;
    }
    waiter_begin(waiter, deadline);
    spk_wait_saw(&waiter->wait, SAW_COLLISION);
    while (result == EBUSY && !wait_is_late(&waiter->wait)) {
        if (wait_is_starving(&waiter->wait) || !spk_wait_spin(&waiter->wait)) {
            if (!may_hold(lock, reader, false))
                break;
            /* In the queue it could wait a round for every writer, and it will soon pass. */
            (void)waiter_park(waiter, unwakeable, deadline);
        }
        result = try_to_read_again(lock, reader,
                                   wait_is_starving(&waiter->wait) ? WAITED_LONG : WAITED_BRIEFLY);
    }
    if (result == EBUSY)
        result = try_to_pass(lock, reader.row, READERS_DRAINING);
    if (result == EBUSY) {
        result = read_through_mutex(lock, self);
    } else {
        spk_wait_saw(&waiter->wait, SAW_FREE);
        waiter_count_win(waiter);
    }
    if (result == ETIMEDOUT)
        result = read_past_deadline(lock, self, reader);
    waiter_end(waiter, result != ETIMEDOUT);
    return result;
}

static OUT_OF_LINE int rwlock_contended(struct rwlock *lock, enum access access, uint64_t deadline,
                                        bool has_mutex, const void *call_site)
{
    const int saved_errno = errno;
    struct contender self = CONTENDER(&lock->mutex, call_site);
    const int result = access == READING
                           ? noted(own_reader(lock), read_by_waiting(lock, &self, deadline))
                           : write_by_waiting(lock, &self, deadline, has_mutex);

    errno = saved_errno;
    return result ? result : acquired(lock, access, call_site);
}

/* It looks for readers first, since while it has the mutex it holds them up. */
static int try_to_write(struct rwlock *lock)
{
    if (has_readers(lock) || !try_quietly(&lock->mutex))
        return EBUSY;
    if (readers_have_left(lock))
        return 0;
    release_and_wake(&lock->mutex, false);
    return EBUSY;
}

static int try_once(struct rwlock *lock, enum access access)
{
    const struct reader self = own_reader(lock);

    return access == READING ? noted(self, try_to_pass(lock, self.row, READERS_DRAINING))
                             : try_to_write(lock);
}

/* It evicts only once: a writer that comes straight back is alive. */
static OUT_OF_LINE int rwlock_try(struct rwlock *lock, enum access access, const void *call_site)
{
    const int saved_errno = errno;
    int result = try_once(lock, access);

    if (result == EBUSY && evict_writer(lock, 0))
        result = try_once(lock, access);
    errno = saved_errno;
    return result ? result : acquired(lock, access, call_site);
}

static OUT_OF_LINE void tell_releasing_read(struct rwlock *lock)
{
    observer_releasing(lock);
    spk_stuck_forget_holder(lock);
    if (diag_has_checkers())
        spk_checkers_release(&lock->readers.bits);
}

/* ---- The fast paths, with times as in mutex.h ---- */

/* These two are inlined once for each kind of lock, or a private one would pay for the choice. */
static ALWAYS_INLINE int read_at_once(struct rwlock *lock, struct reader self)
{
    return noted(self, try_to_read(lock, self.row));
}

static ALWAYS_INLINE int release_read(struct rwlock *lock, struct reader self)
{
    if (UNLIKELY(is_audited(lock)))
        audit_note_release(lock, self);
    const int result = readers_leave(lock, self.row);
    note_release(self); /* last, or the atomic would wait for this store */
    return result;
}

static ALWAYS_INLINE int rwlock_read(struct rwlock *lock, uint64_t time, bool is_deadline)
{
    const int result = UNLIKELY(is_shared(lock)) ? read_at_once(lock, reader_at(lock, true))
                                                 : read_at_once(lock, reader_at(lock, false));

    if (UNLIKELY(result == EBUSY))
        return rwlock_contended(lock, READING, deadline_for(time, is_deadline), false, CALL_SITE());
    return result ? result : acquired(lock, READING, CALL_SITE());
}

static ALWAYS_INLINE int rwlock_write(struct rwlock *lock, uint64_t time, bool is_deadline)
{
    const bool has_mutex = word_take_free(&lock->mutex);

    if (LIKELY(has_mutex && readers_have_left(lock)))
        return acquired(lock, WRITING, CALL_SITE());
    return rwlock_contended(lock, WRITING, deadline_for(time, is_deadline), has_mutex, CALL_SITE());
}

static ALWAYS_INLINE int rwlock_release_read(struct rwlock *lock)
{
    if (UNLIKELY(is_watched()))
        tell_releasing_read(lock);
    return UNLIKELY(is_shared(lock)) ? release_read(lock, reader_at(lock, true))
                                     : release_read(lock, reader_at(lock, false));
}

/* ---- The beginning and the end ---- */

static inline void rwlock_forget(struct rwlock *lock)
{
    lock_forget(&lock->mutex);
    spk_history_forget(&lock->readers);
    spk_owner_forget(&lock->readers.bits);
}

static inline int rwlock_destroy(struct rwlock *lock)
{
    if (rwlock_try(lock, WRITING, NULL) != 0)
        return EBUSY;
    (void)lock_release(&lock->mutex);
    rwlock_forget(lock);
    return 0;
}

#endif
