/*
 * One thread's wait, for any protocol. The protocol reads its word and decides whether to go on;
 * the functions here pass the time in between, by spinning (spin.c) and then parking (park.c).
 * Any of them may change errno.
 */
#ifndef SPK_WAIT_H
#define SPK_WAIT_H

#include "os/os.h"
#include "settings/settings.h"

/* It lives on the waiter's stack. Nothing points to it, so the waiter may vanish at any time. */
struct wait {
    const volatile void *lock;
    uint64_t started;
    uint64_t now; /* the latest reading of the clock */
    uint64_t deadline;

    uint64_t budget;      /* as learned, for the report */
    uint64_t budget_left; /* of this spin. Only pauses use it up, so a slow poll does not. */
    uint64_t gap;         /* the next pause */
    uint64_t patient_gap; /* the last for which it gave way, or 0 */
    unsigned lone_pauses; /* how many more it may make without a spinner slot */
    unsigned late_yields; /* that it may make once the budget is spent */
    bool needs_slot;      /* after those */
    bool has_paused;      /* in this spin */
    bool has_met_stall;   /* a spin ran out, on a lock where spins usually win */
    bool has_learned;     /* from this spin */

    uint64_t timeout; /* the safety timeout, or 0 before it has first expired */
    unsigned parks;
    bool was_woken;   /* so it has been the oldest sleeper, and now sleeps at the front */
    bool is_watching; /* it set a flag that an unlocked release may have wiped (sync/word/word.h) */
};

/* ---- Spinning ---- */

void spk_wait_begin(struct wait *wait, const volatile void *lock, uint64_t deadline);

/* The same wait goes on for something else, which has a history of its own. */
void spk_wait_turn_to(struct wait *wait, const volatile void *lock);

/* For a wait that is a collision with a holder: backs off as backoff.h says. This may pause. */
void spk_wait_recall_collisions(struct wait *wait);

/* Begins another spin, as after a sleep during which the lock has moved. */
void spk_wait_renew_budget(struct wait *wait);

static inline bool parks_in_kernel(void)
{
    return setting(SETTING_PARK) == PARK_KERNEL;
}

/* For a wait that needs no slot: whether its next step is a pause, and not a sleep. */
static inline bool wait_spins(const struct wait *wait)
{
    return wait->budget_left || setting(SETTING_PARK) == PARK_NEVER;
}

static inline bool wait_needs_slot(const struct wait *wait)
{
    return wait->needs_slot && !wait->lone_pauses;
}

/* One gap between polls. An urgent waiter keeps it short. */
void spk_wait_pause(struct wait *wait, bool urgent);

/*
 * A waiter that holds others up keeps its CPU for its whole spin. Its yields come after that, from
 * spk_wait_yield(), which returns false once there are no more.
 */
void spk_wait_put_off_yields(struct wait *wait);
bool spk_wait_yield(struct wait *wait);

/* The lock looks free. Call this before the attempt, so that learning does not lengthen the hold.
 */
void spk_wait_note_chance(struct wait *wait);

/* Another thread took it first. This pauses. */
void spk_wait_note_lost_race(struct wait *wait);

/* Others are spinning on it. */
void spk_wait_note_crowd(struct wait *wait);

/* ---- Parking ---- */

enum park_result {
    PARK_WOKEN,       /* so the waiter owes the next sleeper a wake-up */
    PARK_ENDED,       /* by `until`, or before it began */
    PARK_PASSED_OVER, /* by the safety timeout, though this process had woken others on the queue */
    PARK_STRANDED     /* by the safety timeout, and this process had sent the queue no wake-up */
};

/* Sleeps if the queue's word is `expected`, at most until `until`. */
enum park_result spk_wait_park(struct wait *wait, struct os_queue queue, uint32_t expected,
                               uint64_t until);

/* The same until its deadline, for a wait that may rightly last for ever. Returns if woken. */
bool spk_wait_park_untimed(struct wait *wait, struct os_queue queue, uint32_t expected);

/*
 * The safety timeout has sent this waiter to the back of a queue that is being served. Its next
 * one is longer, without limit, so that in the end it outlasts the queue.
 */
void spk_wait_outlast_queue(struct wait *wait);

/* For a waiter that no unlock can wake: sleeps for a part of its wait so far. */
void spk_wait_sleep(struct wait *wait, uint64_t until);

/* For a change that is due at any moment and wakes nobody: a pause, or failing that a sleep. */
void spk_wait_linger(struct wait *wait, uint64_t until);

void spk_wait_wake(struct os_queue queue, bool front_first);

#endif
