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
 * the mutex at once. So the mutex's fairness is this lock's, and nobody starves.
 *
 * A writer that waits for readers may vanish, as it does in a forked child. So DRAINING belongs to
 * no thread: whoever clears it has the mutex, and a writer that finds it gone starts again.
 */
#ifndef SPK_RWLOCK_H
#define SPK_RWLOCK_H

#include "readers.h"

#include "mutex.h"

enum access {
    READING,
    WRITING
};

#define EVICTED EINTR /* never reaches a caller */

static ALWAYS_INLINE bool mutex_is_held(const struct rwlock *lock)
{
    return (word_read(&lock->mutex).state & WORD_HELD) != 0;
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

/* ---- Single attempts ---- */

/* For a reader that has added its hold. */
static ALWAYS_INLINE bool meets_no_writer(const struct rwlock *lock)
{
    light_fence(); /* pairs with the first fence in readers_have_left() */
    const bool is_free = !mutex_is_held(lock);
    light_fence(); /* pairs with the mutex's release */
    return is_free;
}

/*
 * A whole write may have closed the region since it was seen open. And a writer may have come in
 * while it was closed, before a reader that is backing out opened it again.
 */
static ALWAYS_INLINE bool slot_will_be_seen(const struct rwlock *lock, uint32_t shard)
{
    return (cell_read(&lock->readers) & readers_region(shard)) && meets_no_writer(lock);
}

/* 0, EBUSY or EAGAIN. */
static ALWAYS_INLINE int try_to_read(struct rwlock *lock)
{
    const uint32_t shard = readers_own_shard();

    while (LIKELY(!mutex_is_held(lock))) {
        const uint32_t bits = cell_read(&lock->readers);
        const bool is_in_slot = (bits & readers_region(shard)) && readers_enter_slot(lock, shard);

        if (!is_in_slot && UNLIKELY(bits >= READERS_FULL))
            return EAGAIN;
        if (!is_in_slot && UNLIKELY(!readers_enter_count(lock, shard, bits)))
            continue;
        if (LIKELY(meets_no_writer(lock) && (!is_in_slot || slot_will_be_seen(lock, shard))))
            return 0;
        (void)readers_leave(lock, shard);
    }
    return EBUSY;
}

/* For the mutex's holder. */
static ALWAYS_INLINE bool readers_have_left(struct rwlock *lock)
{
    light_fence(); /* pairs with the first fence in meets_no_writer() */
    uint32_t bits = cell_read(&lock->readers);
    if (UNLIKELY(bits & READERS_REGIONS)) {
        spk_readers_gather(lock, bits & READERS_REGIONS);
        bits = cell_read(&lock->readers);
    }
    light_fence(); /* pairs with readers_leave_count() */
    return bits < READERS_ONE;
}

/* ---- A writer that waits for readers ---- */

static bool is_drained(uint32_t bits)
{
    return (bits & READERS_DRAINING) && bits < READERS_ONE;
}

/* Frees the mutex if the readers have left and their writer does not come for it in time. */
static bool evict_writer(word_t *mutex)
{
    struct rwlock *lock = (struct rwlock *)mutex;
    const uint32_t bits = cell_read(&lock->readers);
    struct wait wait = {.object = NULL};

    if (!is_drained(bits))
        return false;
    spk_wait_begin(&wait, NULL, spk_os_now() + HANDOFF_LASTS);
    while (cell_read(&lock->readers) == bits && !wait_is_late(&wait))
        if (!spk_wait_spin(&wait))
            (void)spk_wait_park(&wait, unwakeable, wait_deadline(&wait));
    if (!spk_readers_swap_and_wake(lock, bits, bits & ~READERS_DRAINING))
        return false;
    release_and_wake(mutex, false);
    return true;
}

static void wait_for_readers(struct rwlock *lock, struct waiter *self, uint32_t bits)
{
    const struct parking parking = {readers_queue(lock), bits | READERS_PARKED, false, false};

    if (spk_wait_spin(&self->wait))
        return;
    const uint64_t until = waiter_check_stuck(self, 0);
    if (!parks_in_kernel())
        (void)waiter_park(self, unwakeable, until);
    else if (cell_swap(&lock->readers, bits, parking.expected))
        (void)waiter_park(self, parking, until);
}

/* For the mutex's holder, which keeps it only if this returns 0. Or ETIMEDOUT, or EVICTED. */
static int drain(struct rwlock *lock, struct waiter *self)
{
    uint32_t bits;

    do {
        bits = cell_read(&lock->readers);
    } while (!cell_swap(&lock->readers, bits, bits | READERS_DRAINING));

    spk_wait_turn_to(&self->wait, &lock->readers);
    while ((bits = cell_read(&lock->readers)) & READERS_DRAINING) {
        if (bits >= READERS_ONE && !wait_is_late(&self->wait)) {
            wait_for_readers(lock, self, bits);
        } else if (spk_readers_swap_and_wake(lock, bits, bits & ~READERS_DRAINING)) {
            light_fence(); /* pairs with readers_leave_count(), and the swap that set DRAINING */
            if (bits >= READERS_ONE) {
                release_and_wake(&lock->mutex, false);
                return ETIMEDOUT;
            }
            /* A writer in another process, which no checker sees, may have taken the mutex. */
            if (diag_has_checkers())
                spk_checkers_acquire(&lock->mutex);
            spk_wait_saw(&self->wait, SAW_FREE);
            return 0;
        }
    }
    return EVICTED;
}

/* ---- The slow paths ---- */

/* An observer must time every wait, so under one there are none. */
static int brief_polls_unobserved(void)
{
    return observer() ? 0 : wait_brief_polls();
}

/* Looks for a vanished writer as often as a safety timeout would expire. */
static bool wait_for_mutex(struct contender *self)
{
    const struct wait *wait = &self->waiter.wait;
    uint64_t looked_after = 0;
    enum contend_result result;

    while ((result = contend(self)) == CONTEND_MUST_PARK) {
        const bool looks = wait_elapsed(wait) - looked_after >= setting(SETTING_RESCUE_AFTER);
        if (looks)
            looked_after = wait_elapsed(wait);
        if (!looks || !evict_writer(self->word))
            park(self);
    }
    return result == CONTEND_WON;
}

static int write_by_waiting(struct rwlock *lock, struct contender *self, uint64_t deadline,
                            bool has_mutex)
{
    struct waiter *waiter = &self->waiter;
    enum brief_result brief = has_mutex ? BRIEF_WON : BRIEF_NOT_TRIED;
    int result = 0;

    if (!has_mutex && !observer())
        brief = poll_briefly(&lock->mutex, false);
    self->counts_own_win = true;
    for (int polls = brief_polls_unobserved(); brief == BRIEF_WON && polls > 0; polls--) {
        if (readers_have_left(lock)) {
            waiter_count_win(waiter);
            return 0;
        }
        arch_relax();
    }
    waiter_begin(waiter, deadline);
    if (brief != BRIEF_WON) {
        spk_wait_saw(&waiter->wait, brief == BRIEF_LOST_RACE ? SAW_LOST_FIRST_RACE : SAW_COLLISION);
        result = wait_for_mutex(self) ? 0 : ETIMEDOUT;
    }
    if (result == 0 && !readers_have_left(lock))
        result = drain(lock, waiter);
    if (result != ETIMEDOUT)
        waiter_count_win(waiter);
    waiter_end(waiter, result != ETIMEDOUT);
    return result;
}

static int read_through_mutex(struct rwlock *lock, struct contender *self)
{
    if (!wait_for_mutex(self))
        return ETIMEDOUT;

    const bool has_room = cell_read(&lock->readers) < READERS_FULL;
    if (has_room)
        spk_readers_add_to_count(lock);
    release_and_wake(&lock->mutex, false);
    return has_room ? 0 : EAGAIN;
}

static int read_by_waiting(struct rwlock *lock, struct contender *self, uint64_t deadline)
{
    struct waiter *waiter = &self->waiter;
    int result = EBUSY;

    for (int polls = brief_polls_unobserved(); result == EBUSY && polls > 0; polls--) {
        arch_relax();
        result = try_to_read(lock);
    }
    if (result != EBUSY) {
        waiter_count_win(waiter);
        return result;
    }
    waiter_begin(waiter, deadline);
    while (result == EBUSY && !wait_is_late(&waiter->wait) && !is_starving(self) &&
           spk_wait_spin(&waiter->wait))
        result = try_to_read(lock);
    if (result == EBUSY) {
        result = read_through_mutex(lock, self);
    } else {
        spk_wait_saw(&waiter->wait, SAW_FREE);
        waiter_count_win(waiter);
    }
    waiter_end(waiter, result != ETIMEDOUT);
    return result;
}

static OUT_OF_LINE int rwlock_contended(struct rwlock *lock, enum access access, uint64_t deadline,
                                        bool has_mutex, const void *call_site)
{
    const int saved_errno = errno;
    int result;

    do {
        struct contender self = CONTENDER(&lock->mutex, call_site);
        result = access == READING ? read_by_waiting(lock, &self, deadline)
                                   : write_by_waiting(lock, &self, deadline, has_mutex);
        has_mutex = false;
    } while (result == EVICTED || (result == ETIMEDOUT && evict_writer(&lock->mutex)));
    errno = saved_errno;
    return result ? result : acquired(lock, access, call_site);
}

static int try_to_write(struct rwlock *lock, const void *call_site)
{
    if (cell_read(&lock->readers) >= READERS_ONE || mutex_is_held(lock) ||
        !(word_take_free(&lock->mutex) || try_slowly(&lock->mutex, call_site) == 0))
        return EBUSY;
    if (readers_have_left(lock))
        return 0;
    release_and_wake(&lock->mutex, false);
    return EBUSY;
}

static OUT_OF_LINE int rwlock_try(struct rwlock *lock, enum access access, const void *call_site)
{
    const int saved_errno = errno;
    int result;

    do {
        result = access == READING ? try_to_read(lock) : try_to_write(lock, call_site);
    } while (result == EBUSY && evict_writer(&lock->mutex));
    errno = saved_errno;
    return result ? result : acquired(lock, access, call_site);
}

static OUT_OF_LINE int read_release_watched(struct rwlock *lock)
{
    observer_releasing(lock);
    spk_stuck_forget_holder(lock);
    if (diag_has_checkers())
        spk_checkers_release(&lock->readers.bits);
    return readers_leave(lock, readers_own_shard());
}

/* ---- The fast paths. A `time` is a deadline, or else counts from the first failure. ---- */

static ALWAYS_INLINE int rwlock_read(struct rwlock *lock, uint64_t time, bool is_deadline)
{
    const int result = try_to_read(lock);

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
    return UNLIKELY(is_watched()) ? read_release_watched(lock)
                                  : readers_leave(lock, readers_own_shard());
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
