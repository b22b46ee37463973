/*
 * Spinners that are counted in the word of a shared lock (wait/spinners.h), since each may be a
 * process. Everyone sleeps on the word, and only a release wakes them. So a spinner that comes to
 * owe a wake-up adds it to `*owed`, the flags that it sets when it takes the lock or sleeps.
 */
#ifndef SPK_WORD_SPINNERS_H
#define SPK_WORD_SPINNERS_H

#include "wait/spinners.h"
#include "word/word.h"

/*
 * Returns `bits` without this spinner, and updates `*owed`. If others still spin, its wake-up
 * passes to them as OWE, unless it also owes FRONT, or its own PARKED may have been wiped. The last
 * to leave takes OWE over. A count of 0 means that an unlocked release may have wiped the count,
 * and OWE with it. So the spinner owes a wake-up then too.
 */
static inline uint32_t in_word_without(const struct wait *wait, uint32_t bits, unsigned *owed)
{
    const unsigned count = spinners_count(bits);

    if (SPINNERS_DEFER_WAKES && count > 1 && *owed == FLAG_PARKED && !wait_is_watching(wait)) {
        *owed = 0;
        return spinners_left(bits) | SPINNERS_OWE;
    }
    if ((count <= 1 && (bits & SPINNERS_OWE)) || (count == 0 && parks_in_kernel()))
        *owed |= FLAG_PARKED;
    return spinners_left(bits);
}

static inline void in_word_leave(struct wait *wait, volatile uint32_t *word, unsigned *owed)
{
    const unsigned owed_before = *owed;
    uint32_t bits;

    do {
        bits = arch_load(word);
        *owed = owed_before;
    } while (!arch_cas(word, bits, in_word_without(wait, bits, owed)));
    spinners_note_leaving(wait);
}

/* Like spk_wait_spin(), but few threads spin at once. `bits` is the latest reading of the word. */
static inline bool in_word_spin(struct wait *wait, volatile uint32_t *word, uint32_t bits,
                                unsigned *owed)
{
    const enum wait_step step = wait_next(wait);

    if (step == STEP_LEAVE) {
        in_word_leave(wait, word, owed);
        return true;
    }
    if (step == STEP_JOIN || (step == STEP_SPIN_IF_ALONE && spinners_awake(bits, wait_now(wait)))) {
        const enum join_result result = spk_spinners_join(wait, word, bits, 0, 0);
        if (result < JOINED)
            return result == JOIN_CHANGED;
        if (result == JOINED_OWING)
            *owed |= FLAG_PARKED | FLAG_FRONT;
    }
    return spk_wait_spin(wait);
}

/* Sets OWE, so that the waiter may sleep at `*parking`. Returns false if nobody is spinning. */
static inline bool in_word_rely(const struct wait *wait, volatile uint32_t *word,
                                struct parking *parking)
{
    const uint32_t bits = parking->expected;

    if (!spinners_awake(bits, wait_now(wait)))
        return false;
    parking->expected |= SPINNERS_OWE;
    if (!(bits & SPINNERS_OWE))
        (void)arch_cas(word, bits, parking->expected); /* if it fails, the waiter will not sleep */
    return true;
}

#endif
