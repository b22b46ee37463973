/*
 * Spinners that are counted outside the lock (wait/spinners.h). Waiters for whom there is no room
 * sleep in an overflow queue, where they leave the lock's cache line alone. They wait for room to
 * spin, not for the lock's release. So whoever comes to owe them a wake-up makes it at once.
 *
 * An entry of the table serves one lock at a time, and has a hash of its address as a tag. So no
 * sleeper depends on the threads of another lock.
 */
#ifndef SPK_TABLE_SPINNERS_H
#define SPK_TABLE_SPINNERS_H

#include "base/bits.h"
#include "wait/spinners.h"
#include "waiter.h"

#define TABLE_QUEUED (1U << 2) /* the overflow queue has been used under this tag */
#define TABLE_TAG    (~(STAMP_MASK | SPINNERS_COUNT | SPINNERS_OWE | TABLE_QUEUED))

/* A shared lock on PA-RISC has a count of its own, which needs no tag. */
static inline uint32_t tag_in(const volatile uint32_t *spinners, const volatile void *lock)
{
    const bool is_in_table = spinners == &spinners_entry_of(lock)->spinners;
    return is_in_table ? hash_bits((uintptr_t)lock, 32) & TABLE_TAG : 0;
}

/* For whoever has cleared OWE, and is about to wake the queue. Changes the futex word, so that a
 * waiter that was about to sleep there does not. */
static inline struct os_queue advance_overflow(const volatile void *lock)
{
    volatile uint32_t *overflow = &spinners_entry_of(lock)->overflow;

    (void)add_with_release(overflow, 1); /* pairs with table_rely() */
    return (struct os_queue){.word = overflow};
}

static inline void wake_overflow(const volatile void *lock)
{
    wake_one(advance_overflow(lock), false);
}

static inline enum join_result table_join(struct waiter *self, volatile uint32_t *spinners,
                                          uint32_t owed)
{
    const uint32_t bits = arch_load(spinners);
    const uint32_t tag = tag_in(spinners, self->lock);
    const uint64_t now = wait_now(&self->wait);

    if ((bits & TABLE_TAG) != tag) {
        if ((bits & STAMP_MASK) && spinners_awake(bits | SPINNERS_ONE, now))
            return JOIN_APART;
        if (arch_cas(spinners, bits, tag | stamp_at(now)) && (bits & TABLE_QUEUED))
            (void)spk_os_wake_all(advance_overflow(self->lock));
        return JOIN_CHANGED;
    }
    const enum join_result result =
        spk_spinners_join(&self->wait, spinners, bits, owed, self->counted_holders);
    if (result == JOINED_OWING)
        wake_overflow(self->lock);
    return result;
}

static inline void table_count_out(const volatile void *lock, volatile uint32_t *spinners)
{
    uint32_t bits;

    do {
        bits = arch_load(spinners);
        if ((bits & TABLE_TAG) != tag_in(spinners, lock))
            return;
    } while (!arch_cas(spinners, bits, spinners_left(bits)));
    if (bits & ~spinners_left(bits) & SPINNERS_OWE)
        wake_overflow(lock);
}

/* Does nothing for a waiter that has not joined. */
static inline void table_leave(struct waiter *self, volatile uint32_t *spinners)
{
    if (spinners_include(&self->wait))
        table_count_out(self->lock, spinners);
    spinners_note_leaving(&self->wait);
}

/* Like spk_wait_spin(), but few threads spin at once. Call table_leave() when the wait ends. */
static inline bool table_spin(struct waiter *self, volatile uint32_t *spinners)
{
    const enum wait_step step = wait_next(&self->wait);

    if (step == STEP_LEAVE) {
        table_leave(self, spinners);
        return true;
    }
    if (step == STEP_JOIN ||
        (step == STEP_SPIN_IF_ALONE &&
         spinners_awake(arch_load(spinners), wait_now(&self->wait)) > self->counted_holders)) {
        const enum join_result result = table_join(self, spinners, 0);
        if (result < JOIN_APART)
            return result == JOIN_CHANGED;
    }
    return spk_wait_spin(&self->wait);
}

/* Sets OWE, so that the waiter may sleep at `*parking`. Returns false if nobody is spinning. */
static inline bool table_rely(struct waiter *self, volatile uint32_t *spinners,
                              struct parking *parking)
{
    volatile uint32_t *overflow = &spinners_entry_of(self->lock)->overflow;
    const struct parking offered = {.queue = {.word = overflow}, .expected = arch_load(overflow)};
    uint32_t bits;

    arch_fence(); /* reads the queue before the spinners; pairs with advance_overflow() */
    do {
        bits = arch_load(spinners);
        if ((bits & TABLE_TAG) != tag_in(spinners, self->lock) ||
            !spinners_awake(bits, wait_now(&self->wait)))
            return false;
    } while (!(bits & SPINNERS_OWE) &&
             !arch_cas(spinners, bits, bits | SPINNERS_OWE | TABLE_QUEUED));
    *parking = offered;
    return true;
}

/* A waiter that was woken in the overflow queue owes the next sleeper there a wake-up. It joins the
 * spinners with OWE set, so that they owe it. If they have no room, it wakes that sleeper now. */
static inline void table_return(struct waiter *self, volatile uint32_t *spinners)
{
    enum join_result result;

    while ((result = table_join(self, spinners, SPINNERS_OWE | TABLE_QUEUED)) == JOIN_CHANGED)
        continue;
    if (result == JOIN_REFUSED)
        wake_overflow(self->lock);
}

#endif
