/*
 * Spinners that are counted outside the lock (wait/spinners.h). Waiters for whom there is no room
 * sleep in an overflow queue, where they leave the lock's cache line alone. A wake-up that is owed
 * there needs no release, so whoever comes to owe it makes it at once.
 */
#ifndef SPK_TABLE_SPINNERS_H
#define SPK_TABLE_SPINNERS_H

#include "wait/spinners.h"
#include "waiter.h"

static inline void wake_overflow(const struct waiter *self)
{
    wake_one(spk_overflow_advance(self->lock), false);
}

static inline enum join_result table_join(struct waiter *self, volatile uint32_t *spinners,
                                          uint32_t owed)
{
    const enum join_result result =
        spk_spinners_join(&self->wait, spinners, arch_load(spinners), owed);

    if (result >= JOINED)
        spk_spinners_note_lock(self->lock);
    if (result == JOINED_OWING)
        wake_overflow(self);
    return result;
}

/* Does nothing for a waiter that has not joined. */
static inline void table_leave(struct waiter *self, volatile uint32_t *spinners)
{
    uint32_t bits;

    if (!spinners_include(&self->wait))
        return;
    do {
        bits = arch_load(spinners);
    } while (!arch_cas(spinners, bits, spinners_left(bits)));
    spinners_note_leaving(&self->wait);
    if (bits & ~spinners_left(bits) & SPINNERS_OWE)
        wake_overflow(self);
}

/* Like spk_wait_spin(), but few threads spin at once. Call table_leave() when the wait ends. */
static inline bool table_spin(struct waiter *self, volatile uint32_t *spinners)
{
    const enum wait_step step = wait_next(&self->wait);

    if (step == STEP_LEAVE) {
        table_leave(self, spinners);
        return true;
    }
    if (step == STEP_JOIN || (step == STEP_SPIN_IF_ALONE &&
                              spinners_awake(arch_load(spinners), wait_now(&self->wait)))) {
        const enum join_result result = table_join(self, spinners, 0);
        if (result < JOINED)
            return result == JOIN_CHANGED;
    }
    return spk_wait_spin(&self->wait);
}

/* Has the spinners owe this waiter a wake-up, if there are any. It may then sleep at `*parking`. */
static inline bool table_rely(struct waiter *self, volatile uint32_t *spinners,
                              struct parking *parking)
{
    if (!spk_overflow_find(self->lock, parking))
        return false;
    for (uint32_t bits = arch_load(spinners); spinners_awake(bits, wait_now(&self->wait));
         bits = arch_load(spinners))
        if ((bits & SPINNERS_OWE) || arch_cas(spinners, bits, bits | SPINNERS_OWE))
            return true;
    return false;
}

/* A waiter that was woken in the overflow queue owes the next one there. The spinners take that on.
 */
static inline void table_return(struct waiter *self, volatile uint32_t *spinners)
{
    enum join_result result;

    while ((result = table_join(self, spinners, SPINNERS_OWE)) == JOIN_CHANGED)
        continue;
    if (result == JOIN_REFUSED)
        wake_overflow(self);
}

#endif
