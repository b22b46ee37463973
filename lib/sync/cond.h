/*
 * The condition variable's protocol. A waiter notes the sequence, counts itself in, unlocks, and
 * waits. A signal shifts 1 from `unclaimed` to `claims`. A claim lets any one waiter leave. The
 * signal then wakes a sleeper, or else moves the sequence: it adds 1 to `moves`.
 *
 *     sequence                                         waiters
 *      31   28 27     2     1         0                 31  17 16        2     1         0
 *     +-------+--------+--------+----------+           +------+-----------+---------+--------+
 *     |  gen  | moves  | PARKED | SPINNING |           |claims| unclaimed | SKIPPED | SHARED |
 *     +-------+--------+--------+----------+           +------+-----------+---------+--------+
 *
 * Claims are anonymous, and whoever leaves takes one if there is any. So at least as many threads
 * are on their way out as there are claims, and once all are claimed a signal can be skipped.
 *
 * Every waiter that is awake sees a move, but one that then finds no claim goes on waiting. A jump,
 * which is 16 moves at once, ends the wait of all who see it. A broadcast makes a jump. So does a
 * waiter before it takes a claim that may be older than its wait. That claim is another waiter's
 * signal, which would otherwise be lost.
 *
 *   SKIPPED   a signal found every waiter claimed, and woke nobody. An earlier signal's wake-up may
 *             still be under way, and a new waiter could take it. So the next waiter to arrive
 *             first ends all the other waits.
 *   PARKED    somebody may be asleep in the kernel
 *   SPINNING  somebody will see the next move unaided. Every waiter clears it before it sleeps.
 *   gen       the generation (cond_forks.h), which shows a child that the waiters are its parent's
 *
 * A process may be killed at any point, or be of an older version. So on a shared condition no
 * signal or wake-up is skipped, any move ends a wait, and `moves` has the top bits too. Its bytes
 * live in files, so these positions never change.
 */
#ifndef SPK_COND_H
#define SPK_COND_H

#include "cond_forks.h"
#include "mutex.h"

struct cond {
    struct cell sequence;
    struct cell waiters;
};

#define COND_SPINNING   1U
#define COND_PARKED     2U
#define COND_MOVE       4U
#define COND_JUMP       (16 * COND_MOVE)
#define COND_GENERATION (1U << 28)

#define COND_SHARED       1U
#define COND_SKIPPED      2U
#define COND_UNCLAIMED    4U
#define COND_CLAIM        (1U << 17)
#define COND_MOST_WAITERS (COND_CLAIM / COND_UNCLAIMED - 1)

/* One wait, and the two words as they were once it had counted itself in. */
struct cond_waiter {
    uint32_t noted;
    uint32_t waiters;
};

static uint32_t unclaimed_of(uint32_t waiters)
{
    return waiters % COND_CLAIM / COND_UNCLAIMED;
}

static uint32_t present_of(uint32_t waiters)
{
    return unclaimed_of(waiters) + waiters / COND_CLAIM;
}

static struct os_queue cond_queue(struct cond *cond, uint32_t waiters)
{
    const struct os_queue queue = {
        .word = &cond->sequence.bits, .shared = (waiters & COND_SHARED) != 0, .is_unchained = true};
    return queue;
}

static bool is_inherited(uint32_t waiters, uint32_t sequence)
{
    return !(waiters & COND_SHARED) && sequence / COND_GENERATION != own_generation();
}

/* ---- Signalling ---- */

/* Adds `step`, clears SPINNING and `spent`, and returns the old word. A waiter may at once leave
 * and free the condition, so a signaller must not read or write it afterwards. */
static uint32_t move_sequence(struct cond *cond, uint32_t waiters, uint32_t step, uint32_t spent)
{
    const uint32_t kept = waiters & COND_SHARED ? 0 : ~(COND_GENERATION - 1);
    uint32_t bits;

    do {
        bits = cell_read(&cond->sequence);
    } while (!cell_swap(&cond->sequence, bits,
                        (bits & kept) | (((bits & ~(spent | COND_SPINNING)) + step) & ~kept)));
    return bits;
}

static void end_all_waits(struct cond *cond, uint32_t waiters)
{
    if (move_sequence(cond, waiters, COND_JUMP, waiters & COND_SHARED ? 0 : COND_PARKED) &
        COND_PARKED)
        (void)spk_os_wake_all(cond_queue(cond, waiters));
}

static bool wake_sleeper(struct cond *cond, uint32_t waiters, uint32_t sequence)
{
    return (sequence & COND_PARKED) && ((waiters & COND_SHARED) || !(sequence & COND_SPINNING)) &&
           spk_os_wake(cond_queue(cond, waiters), false);
}

static void end_one_wait(struct cond *cond, uint32_t waiters)
{
    if (!wake_sleeper(cond, waiters, cell_read(&cond->sequence)))
        (void)wake_sleeper(cond, waiters, move_sequence(cond, waiters, COND_MOVE, 0));
}

static bool needs_notice(uint32_t waiters)
{
    return waiters >= COND_UNCLAIMED && !(waiters & COND_SKIPPED);
}

static OUT_OF_LINE int notify(struct cond *cond, bool wakes_all)
{
    const int saved_errno = errno;
    uint32_t waiters;
    uint32_t after;

    do {
        waiters = cell_read(&cond->waiters);
        if (!needs_notice(waiters))
            return 0;
        const uint32_t unclaimed = unclaimed_of(waiters);
        after = waiters + (wakes_all ? unclaimed : unclaimed > 0) * (COND_CLAIM - COND_UNCLAIMED);
        if (!unclaimed && !(waiters & COND_SHARED))
            after |= COND_SKIPPED;
    } while (!cell_swap(&cond->waiters, waiters, after));

    light_fence(); /* its waiters have noted the sequence by now; pairs with cond_enter() */
    if (!(after & COND_SKIPPED))
        (wakes_all ? end_all_waits : end_one_wait)(cond, waiters);
    errno = saved_errno;
    return 0;
}

static ALWAYS_INLINE int cond_notify(struct cond *cond, bool wakes_all)
{
    return needs_notice(cell_read(&cond->waiters)) ? notify(cond, wakes_all) : 0;
}

/* ---- Waiting ---- */

/* For the mutex's holder. Fails if there is no room. */
static bool cond_enter(struct cond *cond, struct cond_waiter *self)
{
    if (diag_has_checkers()) {
        spk_checkers_exempt(&cond->sequence.bits);
        spk_checkers_exempt(&cond->waiters.bits);
    }
    for (;;) {
        const uint32_t waiters = cell_read(&cond->waiters);
        self->noted = cell_read(&cond->sequence);
        self->waiters = waiters + COND_UNCLAIMED;
        if (is_inherited(waiters, self->noted)) {
            if (cell_swap(&cond->waiters, waiters, 0))
                (void)cell_swap(&cond->sequence, self->noted, own_generation() * COND_GENERATION);
        } else if (present_of(waiters) == COND_MOST_WAITERS) {
            return false;
        } else if (waiters & COND_SKIPPED) {
            if (cell_swap(&cond->waiters, waiters, waiters - COND_SKIPPED))
                end_all_waits(cond, waiters);
        } else if (cell_swap(&cond->waiters, waiters, self->waiters)) {
            return true; /* that swap pairs with the fence in notify() */
        }
    }
}

enum leaving {
    STAYED,
    LEFT,
    LEFT_WITH_CLAIM /* unless it may be a vanished waiter's, and no live one can miss it */
};

/* Leaving is the waiter's last access. It pairs with the fence in cond_destroy(). */
static enum leaving cond_leave(struct cond *cond, const struct cond_waiter *self, bool needs_claim)
{
    if (diag_has_checkers())
        spk_checkers_release(&cond->waiters.bits);
    for (;;) {
        const uint32_t waiters = cell_read(&cond->waiters);
        const uint32_t claims = waiters / COND_CLAIM;
        const uint32_t left = waiters - (claims ? COND_CLAIM : COND_UNCLAIMED);
        const bool jumps = claims && claims <= self->waiters / COND_CLAIM &&
                           unclaimed_of(waiters) && !(waiters & COND_SHARED);

        if (!claims && (needs_claim || !present_of(waiters)))
            return STAYED;
        if (jumps)
            (void)move_sequence(cond, waiters, COND_JUMP, 0);
        if (cell_swap(&cond->waiters, waiters, present_of(left) ? left : left & COND_SHARED))
            return claims && !(jumps && is_only_waiter(cond)) ? LEFT_WITH_CLAIM : LEFT;
    }
}

/* Returns whether it has left. */
static bool leave_after_move(struct cond *cond, struct cond_waiter *self, uint32_t seen)
{
    const uint32_t distance = (seen - self->noted / COND_MOVE * COND_MOVE) % COND_GENERATION;
    const bool needs_claim = !(self->waiters & COND_SHARED) && distance < COND_JUMP;

    self->noted = seen;
    light_fence(); /* the move's claim is to be seen by now; pairs with move_sequence() */
    if (cond_leave(cond, self, needs_claim) != STAYED || !needs_claim)
        return true;
    self->waiters %= COND_CLAIM;
    return false;
}

static uint32_t flagged_for(uint32_t sequence, bool spins, bool parks)
{
    return (sequence & ~COND_SPINNING) | (spins ? COND_SPINNING : 0) | (parks ? COND_PARKED : 0);
}

/* The moves that a waiter slept through were for others, though they may add up to a jump. So one
 * whose sleep runs out does not look at them. */
static bool sleep_ends_wait(struct wait *wait, struct parking parking, bool *was_woken)
{
    const enum park_result result = spk_wait_park(wait, parking, wait_deadline(wait));

    *was_woken = result == PARK_WOKEN;
    return *was_woken || (result == PARK_EXPIRED && !parking.queue.shared);
}

/* Returns false at the deadline. A woken waiter always leaves, or it would have stolen a signal. */
static bool await_signal(struct cond *cond, struct cond_waiter *self, uint64_t deadline)
{
    const struct os_queue queue = cond_queue(cond, self->waiters);
    const bool may_spin = !queue.shared || unclaimed_of(self->waiters) == 1;
    struct wait wait = {.object = NULL};
    bool was_woken = false;

    spk_wait_begin(&wait, cond, deadline);
    spk_wait_saw(&wait, SAW_NO_SIGNAL);
    for (;;) {
        const uint32_t seen = cell_read(&cond->sequence);
        const bool is_late = wait_is_late(&wait);
        const bool spins = !is_late && may_spin && wait_next(&wait) != STEP_PARK;
        const bool parks = !is_late && !spins && parks_in_kernel();
        const uint32_t flagged = flagged_for(seen, spins, parks);
        const struct parking parking = {queue, flagged, false, true};

        if (seen / COND_MOVE != self->noted / COND_MOVE) {
            if (!leave_after_move(cond, self, seen))
                continue;
            spk_wait_saw(&wait, SAW_FREE);
            return true;
        }
        if (flagged != seen && !cell_swap(&cond->sequence, seen, flagged))
            continue;
        /* On a private condition, to use up a signal is not a timeout. */
        if (is_late)
            return cond_leave(cond, self, false) == LEFT_WITH_CLAIM && !queue.shared;
        if (spins)
            (void)spk_wait_spin(&wait);
        else if (sleep_ends_wait(&wait, parks ? parking : unwakeable, &was_woken))
            return cond_leave(cond, self, false) == LEFT_WITH_CLAIM || was_woken;
    }
}

static inline int cond_wait(struct cond *cond, word_t *mutex, uint64_t deadline,
                            const void *call_site)
{
    const int saved_errno = errno;
    struct cond_waiter self;
    const bool has_entered = knows_generation() && cond_enter(cond, &self);
    struct cell *census = has_entered ? census_of(cond) : NULL;

    census_add(census, 1);
    (void)lock_release(mutex);
    if (!has_entered && setting(SETTING_PARK) != PARK_NEVER)
        spk_os_sleep(SHORTEST_SLEEP); /* and then a spurious wake-up */
    const bool is_in_time =
        has_entered ? await_signal(cond, &self, deadline) : spk_os_now() < deadline;
    census_add(census, -1);
    errno = saved_errno;
    (void)acquire_slowly(mutex, NEVER, true, call_site);
    return is_in_time ? 0 : ETIMEDOUT;
}

/* ---- The beginning and the end ---- */

static inline void cond_init(struct cond *cond, bool shared)
{
    spk_history_forget(cond);
    cell_init(&cond->sequence, 0, shared);
    cell_init(&cond->waiters, shared ? COND_SHARED : 0, shared);
}

/* Waits for those who were signalled to leave. On a shared condition they may have been killed, and
 * during a fork they may be the parent's. Where there is a census, so may the unclaimed ones. */
static inline int cond_destroy(struct cond *cond)
{
    const int saved_errno = errno;
    uint32_t waiters = cell_read(&cond->waiters);
    const bool is_shared = (waiters & COND_SHARED) != 0;
    const bool all_are_woken = is_shared || spk_os_joins_copies();
    const uint64_t patience = LEAVING_TAKES + (all_are_woken ? 0 : longest_safety_timeout());
    struct wait wait = {.object = NULL};

    if (present_of(waiters))
        spk_wait_begin(&wait, NULL, NEVER);
    for (; present_of(waiters); waiters = cell_read(&cond->waiters)) {
        const bool is_overdue = wait_elapsed(&wait) > patience;
        const struct cell *census = is_shared ? NULL : census_of(cond);

        if (is_inherited(waiters, cell_read(&cond->sequence)) ||
            (!is_shared && has_no_own_waiter(census, is_overdue)))
            waiters = 0;
        if (!waiters || (unclaimed_of(waiters) && (is_overdue || !census)) ||
            (is_overdue && (is_shared || !knows_generation())))
            break;
        if (!spk_wait_spin(&wait))
            (void)spk_wait_park(&wait, unwakeable, NEVER);
    }
    light_fence(); /* pairs with cond_leave() and census_add() */
    if (diag_has_checkers())
        spk_checkers_acquire(&cond->waiters.bits);
    spk_owner_forget(&cond->waiters.bits);
    errno = saved_errno;
    return present_of(waiters) ? EBUSY : 0;
}

#endif
