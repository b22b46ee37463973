/*
 * A thread that waits for a mutex, and its dealings with the lock's spinners (wait/spinners.h).
 * Include one header from word/ first.
 */
#ifndef SPK_WAITER_H
#define SPK_WAITER_H

#include "diag/diag.h"
#include "wait/spinners.h"
#include "wait/wait.h"

struct waiter {
    word_t *word;
    const void *call_site;
    bool (*rescue)(word_t *word); /* frees a mutex that is held for nobody; or NULL */
    struct observation observation;
    struct word_snapshot seen; /* the latest reading of the word */
    struct wait wait;
    uint64_t starving_at;
    uint64_t quantum_ends_at; /* 0 until it is first woken */
    uint64_t handoff_ends_at; /* 0 unless it has just seen a handoff pending */
    uint64_t stuck_check_at;
    uint64_t rescue_tried_at;
    uint64_t slot_taken_at;
    unsigned owed;       /* flags to set on taking the lock */
    bool counts_own_win; /* it has more than the mutex to wait for */
    bool has_slot;
    bool has_requested_handoff;
};

static void wake_one(struct os_queue queue, unsigned flags)
{
    spk_count(COUNT_WAKES);
    spk_wait_wake(queue, (flags & FLAG_FRONT) != 0);
}

static volatile uint32_t *spinners_cell(const struct waiter *self)
{
    return word_spinners(self->word, self->seen);
}

static bool spinners_are_in_word(const struct waiter *self)
{
    return (const volatile void *)spinners_cell(self) == self->word;
}

static uint32_t read_spinners(const struct waiter *self)
{
    return spinners_are_in_word(self) ? self->seen.bits : arch_load(spinners_cell(self));
}

/* Sleepers on the word need its holder to wake them. Those at the gate can be woken at once. */
static void inherit_duty(struct waiter *self, unsigned flags)
{
    if (spinners_are_in_word(self))
        self->owed |= flags;
    else
        wake_one(spk_spinners_open_gate(self->word), 0);
}

enum slot_result {
    SLOT_TAKEN,
    SLOT_REFUSED,
    SLOT_CHANGED /* look at the lock again */
};

/* Sending a woken waiter back to sleep would only call for another wake-up, so it has more room. */
static uint64_t slots_for(const struct waiter *self)
{
    const uint64_t extra = self->quantum_ends_at ? SLOTS_FOR_WOKEN : 0;
    return min_u64(setting(SETTING_SPINNERS) + extra, MOST_SPINNERS);
}

static enum slot_result take_slot(struct waiter *self, uint32_t duty)
{
    const uint32_t bits = read_spinners(self);

    /* If this waiter was held up, a stamp from after its last look at the clock would seem old. */
    if (spinners_count(bits) && !spinners_awake(bits, self->wait.now))
        self->wait.now = max_u64(self->wait.now, spk_os_now());

    const unsigned awake = spinners_awake(bits, self->wait.now);
    const uint32_t joined = spinners_joined(bits, self->wait.now) | duty;

    if (awake > 0)
        spk_wait_note_crowd(&self->wait);
    if (awake >= slots_for(self))
        return SLOT_REFUSED;
    if (!arch_cas(spinners_cell(self), bits, joined))
        return SLOT_CHANGED;

    self->has_slot = true;
    self->slot_taken_at = self->wait.now;
    if (!spinners_are_in_word(self))
        spk_spinners_note_lock(self->word);
    if (bits & ~joined & SPINNERS_DUTY)
        inherit_duty(self, FLAG_PARKED | FLAG_FRONT);
    return SLOT_TAKEN;
}

/*
 * The spinners in the word without this waiter, whose debt in `*owed` changes to match. It can
 * leave a wake-up to those who stay, unless that is urgent or is for a flag that it is watching. A
 * count of none may mean that an unlocked release wiped its slot, and a duty with it.
 */
static uint32_t word_without_slot(const struct waiter *self, uint32_t bits, unsigned *owed)
{
    const unsigned count = spinners_count(bits);

    if (SPINNERS_INHERIT_DUTY && count > 1 && *owed == FLAG_PARKED && !self->wait.is_watching) {
        *owed = 0;
        return spinners_left(bits) | SPINNERS_DUTY;
    }
    if ((count <= 1 && (bits & SPINNERS_DUTY)) || (count == 0 && parks_in_kernel()))
        *owed |= FLAG_PARKED;
    return spinners_left(bits);
}

static void leave_slot(struct waiter *self)
{
    const bool in_word = spinners_are_in_word(self);
    uint32_t bits;
    uint32_t left;
    unsigned owed;

    do {
        bits = arch_load(spinners_cell(self));
        owed = self->owed;
        left = in_word ? word_without_slot(self, bits, &owed) : spinners_left(bits);
    } while (!arch_cas(spinners_cell(self), bits, left));
    self->owed = owed;
    self->has_slot = false;
    if (bits & ~left & SPINNERS_DUTY)
        inherit_duty(self, FLAG_PARKED);
}

/* A waiter that was woken at the gate owes the next one there, and leaves that to the spinners. */
static void come_through_gate(struct waiter *self)
{
    enum slot_result result;
    while ((result = take_slot(self, SPINNERS_DUTY)) == SLOT_CHANGED)
        continue;
    if (result == SLOT_REFUSED)
        inherit_duty(self, 0);
}

/* Where a waiter sleeps. It is woken for certain as long as the queue's word is `expected`. */
struct bed {
    struct os_queue queue;
    uint32_t expected;
    bool is_gate;
};

static bool may_rely_on_spinners(const struct waiter *self)
{
    if (!WORD_HAS_CAS)
        return false;
    return SPINNERS_INHERIT_DUTY && !self->quantum_ends_at && !self->has_requested_handoff &&
           !(self->owed & (spinners_are_in_word(self) ? FLAG_FRONT : ALL_FLAGS));
}

/* Leaves the duty to wake this waiter with the spinners, if there are any that can take it. */
static bool rely_on_spinners(struct waiter *self, struct bed *bed)
{
    const bool in_word = spinners_are_in_word(self);
    struct bed offered = *bed;

    if (!may_rely_on_spinners(self))
        return false;
    if (!in_word && !spk_spinners_find_gate(self->word, &offered.queue, &offered.expected))
        return false;

    for (uint32_t bits = read_spinners(self); spinners_awake(bits, self->wait.now);
         bits = read_spinners(self)) {
        /* In the word, a failure shows as a changed word when the waiter tries to sleep. */
        if ((bits & SPINNERS_DUTY) || arch_cas(spinners_cell(self), bits, bits | SPINNERS_DUTY) ||
            in_word) {
            offered.expected |= in_word ? SPINNERS_DUTY : 0;
            offered.is_gate = !in_word;
            *bed = offered;
            return true;
        }
    }
    return false;
}

#endif
