/*
 * One thread's wait, for any protocol. The protocol reads its word, says what it saw, and asks what
 * to do next. This folder decides how the time in between passes:
 *
 *                               few steps                budget spent
 *     brief polls -> YIELDING  ---------->  SPINNING  ----------------------->  PARKING
 *     or, on a           | lost a race      ^   ^  |                             ^    |
 *     condition,         v                  |   |  +------> YIELDING LAST -------+    |
 *     POLLING       BACKING OFF ------------+   |    after spk_wait_turn_to()         |
 *                               few steps       +-------------------------------------+
 *                                                    woken, or the word has changed
 *
 * On a condition, SPINNING also yields whenever it may. The simplest protocol is
 *
 *     spk_wait_begin(&wait, object, deadline);
 *     while (!is_ready(object) && !wait_is_late(&wait))
 *         if (!spk_wait_spin(&wait))
 *             spk_wait_park(&wait, parking, deadline);
 *
 * Any function here may change errno.
 */
#ifndef SPK_WAIT_H
#define SPK_WAIT_H

#include "os/os.h"
#include "settings/settings.h"
#include "state.h"
#include "tuning.h"

/* ---- Beginning ---- */

/* How many polls to make before calling spk_wait_begin(), which has to read the clock. */
static inline int wait_brief_polls(void)
{
    return setting(SETTING_SPIN_MAX) < SHORT_BUDGET ? 0 : BRIEF_POLLS;
}

/* `wait` must be zeroed. The budget is learned for `object`; if that is NULL, nothing is. */
void spk_wait_begin(struct wait *wait, const volatile void *object, uint64_t deadline);

/* Continues the wait on another object, as a writer does when it has the mutex and must wait for
 * readers. Such a writer blocks everyone, so from now on the waiter spins before it yields. */
void spk_wait_turn_to(struct wait *wait, const volatile void *object);

/* Replaces the deadline. */
static inline void wait_end_after(struct wait *wait, uint64_t time)
{
    wait->deadline = wait->now + time;
}

/* ---- What the protocol saw ---- */

enum sighting {
    SAW_NOTHING,
    SAW_FREE,      /* say so before the attempt, so that learning does not lengthen the hold */
    SAW_LOST_RACE, /* another thread took the free lock first. This may pause. */
    SAW_COLLISION, /* the wait began at a held lock (backoff.h). This may pause. */
    SAW_LOST_FIRST_RACE, /* it began with a lost race. This pauses. */
    SAW_NO_SIGNAL,       /* it began on a condition */
    SAW_STARVATION,      /* the waiter can no longer afford to yield */
    SAW_HANDOFF_COMING,  /* for this waiter, which must not be late for it */
    SAW_WIPEABLE_FLAG,   /* the waiter set a flag that an unlocked release may wipe */
    SAW_QUEUE_MOVE /* the safety timeout sent it to the back of a queue that is being served */
};

void spk_wait_saw(struct wait *wait, enum sighting sighting);

/* ---- Spinning ---- */

/* Passes the time until the next poll. Returns false, at once, if it is time to park. */
bool spk_wait_spin(struct wait *wait);

/* For a protocol that bounds its spinners (spinners.h). */
enum wait_step {
    STEP_SPIN,
    STEP_SPIN_IF_ALONE, /* and otherwise join */
    STEP_JOIN,
    STEP_LEAVE,
    STEP_PARK
};

static inline enum wait_step wait_next(const struct wait *wait)
{
    if (wait->phase == PHASE_PARKING)
        return wait->joined_at ? STEP_LEAVE : STEP_PARK;
    if (wait->joined_at)
        return wait->now - wait->joined_at > REJOIN_EVERY ? STEP_LEAVE : STEP_SPIN;
    return wait->phase == PHASE_SPINNING && wait->is_long_spin ? STEP_JOIN : STEP_SPIN_IF_ALONE;
}

/* ---- Parking ---- */

/* Where a waiter sleeps. It sleeps only if the queue's word is `expected`, because only with that
 * value does somebody owe it a wake-up. */
struct parking {
    struct os_queue queue; /* without a word, nobody can wake it, and it sleeps a little */
    uint32_t expected;
    bool at_front;
    bool is_untimed; /* it may last for ever, so no safety timeout if every copy can wake it */
};

/* Where a waiter sleeps if nobody can wake it. */
static const struct parking unwakeable = {.queue = {.word = NULL}};

enum park_result {
    PARK_ENDED,       /* the word had changed, or it only paused or slept a little */
    PARK_EXPIRED,     /* it slept on the queue until `until` */
    PARK_PASSED_OVER, /* by the safety timeout, though this process had woken others on the queue */
    PARK_STRANDED,    /* by the safety timeout, and this process had sent the queue no wake-up */
    PARK_WOKEN        /* so the waiter owes the next sleeper a wake-up */
};

/* Whether a sleeper needs a wake-up, and so whether the protocol must ask for one first. */
static inline bool parks_in_kernel(void)
{
    return setting(SETTING_PARK) == PARK_KERNEL;
}

/* What the safety timeout grows to by itself. */
static inline uint64_t longest_safety_timeout(void)
{
    const uint64_t rescue = setting(SETTING_RESCUE_AFTER);
    return SAFETY_GROWTH * (rescue == NEVER ? WATCH_LASTS : rescue);
}

/* Parks in the way that the setting PARK says, at most until `until`. */
enum park_result spk_wait_park(struct wait *wait, struct parking parking, uint64_t until);

bool spk_wait_wake(struct os_queue queue, bool front_first);

/* For a waiter that has slept by other means, as in libc. */
void spk_wait_note_sleep(struct wait *wait);

/* ---- How it stands, as of its latest reading of the clock ---- */

void spk_wait_read_clock(struct wait *wait);

static inline uint64_t wait_now(const struct wait *wait)
{
    return wait->now;
}

static inline uint64_t wait_elapsed(const struct wait *wait)
{
    return wait->now - wait->started;
}

static inline uint64_t wait_deadline(const struct wait *wait)
{
    return wait->deadline;
}

static inline bool wait_is_late(const struct wait *wait)
{
    return wait->now >= wait->deadline;
}

static inline bool wait_is_starving(const struct wait *wait)
{
    return wait->now - wait->competing_since >= setting(SETTING_FAIR_AFTER);
}

static inline uint64_t wait_budget(const struct wait *wait)
{
    return wait->budget;
}

static inline unsigned wait_parks(const struct wait *wait)
{
    return wait->parks;
}

static inline uint64_t wait_first_woken_at(const struct wait *wait)
{
    return wait->first_woken_at;
}

static inline bool wait_is_watching(const struct wait *wait)
{
    return wait->is_watching;
}

#endif
