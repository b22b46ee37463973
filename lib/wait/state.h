/* What a wait remembers. Only this folder looks inside; protocols use wait.h. */
#ifndef SPK_WAIT_STATE_H
#define SPK_WAIT_STATE_H

#include <stdbool.h>
#include <stdint.h>

enum wait_phase {
    PHASE_POLLING,
    PHASE_YIELDING,
    PHASE_BACKING_OFF,
    PHASE_SPINNING,
    PHASE_YIELDING_LAST,
    PHASE_PARKING
};

/* It lives on the waiter's stack. Nothing points to it, so the waiter may vanish at any time. */
struct wait {
    const volatile void *object;
    uint64_t started;
    uint64_t competing_since; /* from when FAIR_AFTER counts */
    uint64_t now;             /* the latest reading of the clock */
    uint64_t deadline;
    enum wait_phase phase;
    unsigned polls;
    unsigned steps_left; /* of yielding and backing off */

    uint64_t budget;      /* as learned */
    uint64_t budget_left; /* of this spin. Only pauses use it up, so a slow poll does not. */
    uint64_t gap;         /* the next pause of a spin */
    uint64_t backoff;     /* the latest pause for which it backed off, or 0 */
    uint64_t joined_at;   /* 0 unless it is counted among the spinners */
    bool is_long_spin;    /* long enough to be worth joining the spinners */
    bool is_urgent;       /* a handoff may be coming, so it looks often */
    bool only_yields;     /* it yields at every pause, if it may */
    bool yields_last;
    bool has_paused;  /* in this spin */
    bool has_learned; /* from this spin */

    bool is_watching; /* over a flag that an unlocked release may have wiped (sync/word/word.h) */
    unsigned parks;
    uint64_t timeout;        /* the safety timeout, or 0 before it has first expired */
    uint64_t first_woken_at; /* or 0 */
};

/* Begins another spin, as after a sleep during which the lock has moved. */
void spk_wait_renew_budget(struct wait *wait);

/* One pause between polls, whatever is left of the budget. */
void spk_wait_pause(struct wait *wait);

/* Ends the yielding or backing off that opens a wait, for a crowded or a starving waiter. */
static inline void wait_spin_plainly(struct wait *wait)
{
    if (wait->phase < PHASE_SPINNING)
        wait->phase = PHASE_SPINNING;
}

#endif
