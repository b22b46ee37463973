/*
 * The condition variable's protocol. A waiter notes the sequence, counts itself in, unlocks, and
 * waits for the sequence to move. A signal claims one waiter, moves the sequence and wakes one.
 *
 *     sequence                                 waiters
 *      31     2     1         0                 31  17 16        2     1         0
 *     +---------+--------+----------+          +------+-----------+---------+--------+
 *     | signals | PARKED | SPINNING |          |claims| unclaimed | SKIPPED | SHARED |
 *     +---------+--------+----------+          +------+-----------+---------+--------+
 *
 * Claims are anonymous, and whoever leaves takes one if there is any. So at least as many threads
 * are on their way out as there are claims, and once all are claimed a signal can be skipped.
 *
 *   SKIPPED   one was. An earlier signal's wake-up may still be under way, and a later waiter could
 *             take it. So the next waiter first sends all the others off.
 *   PARKED    somebody may be asleep in the kernel
 *   SPINNING  somebody will see the next move unaided. Every waiter clears it before it sleeps or
 *             gives up, so one that came through fork() misleads nobody.
 *
 * A process may be killed at any point, so a shared condition skips no signal and no wake-up. Its
 * bytes live in files and meet older processes, so these positions never change.
 */
#ifndef SPK_COND_H
#define SPK_COND_H

#include "mutex.h"
#include "word/cell.h"

struct cond {
    struct cell sequence;
    struct cell waiters;
};

#define COND_SPINNING 1U
#define COND_PARKED   2U
#define COND_SIGNAL   4U

#define COND_SHARED       1U
#define COND_SKIPPED      2U
#define COND_UNCLAIMED    4U
#define COND_CLAIM        (1U << 17)
#define COND_MOST_WAITERS (COND_CLAIM / COND_UNCLAIMED - 1)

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

/* ---- Signalling ---- */

static void move_sequence(struct cond *cond, uint32_t waiters, bool wakes_all)
{
    const bool is_private = !(waiters & COND_SHARED);
    const uint32_t spent = wakes_all && is_private ? COND_SPINNING | COND_PARKED : COND_SPINNING;
    uint32_t sequence;

    do {
        sequence = cell_read(&cond->sequence);
    } while (!cell_swap(&cond->sequence, sequence, (sequence & ~spent) + COND_SIGNAL));

    /* A waiter may have left and freed the condition by now. */
    if (!(sequence & COND_PARKED))
        return;
    if (wakes_all)
        spk_os_wake_all(cond_queue(cond, waiters));
    else if (!is_private || !(sequence & COND_SPINNING))
        spk_os_wake(cond_queue(cond, waiters), false);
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
    if (!(after & COND_SKIPPED)) {
        move_sequence(cond, waiters, wakes_all);
        backoff_note_awaited(own_backoff());
    }
    errno = saved_errno;
    return 0;
}

static ALWAYS_INLINE int cond_notify(struct cond *cond, bool wakes_all)
{
    return needs_notice(cell_read(&cond->waiters)) ? notify(cond, wakes_all) : 0;
}

/* ---- Waiting ---- */

/* Returns the waiters as they now are, or 0 if there is no room. */
static uint32_t cond_enter(struct cond *cond, uint32_t *noted)
{
    if (diag_has_checkers()) {
        spk_checkers_exempt(&cond->sequence.bits);
        spk_checkers_exempt(&cond->waiters.bits);
    }
    for (;;) {
        const uint32_t waiters = cell_read(&cond->waiters);
        *noted = cell_read(&cond->sequence) / COND_SIGNAL;
        if (present_of(waiters) == COND_MOST_WAITERS)
            return 0;
        if (waiters & COND_SKIPPED) {
            if (cell_swap(&cond->waiters, waiters, waiters - COND_SKIPPED))
                move_sequence(cond, waiters, true);
        } else if (cell_swap(&cond->waiters, waiters, waiters + COND_UNCLAIMED)) {
            return waiters + COND_UNCLAIMED; /* that swap pairs with the fence in notify() */
        }
    }
}

/* The waiter's last access. It pairs with the fence in cond_destroy(). */
static void cond_leave(struct cond *cond)
{
    uint32_t waiters;
    uint32_t left;

    if (diag_has_checkers())
        spk_checkers_release(&cond->waiters.bits);
    do {
        waiters = cell_read(&cond->waiters);
        left = waiters - (waiters >= COND_CLAIM ? COND_CLAIM : COND_UNCLAIMED);
    } while (!cell_swap(&cond->waiters, waiters, present_of(left) ? left : left & COND_SHARED));
}

/* Returns false at the deadline. A woken waiter always leaves, or it would have stolen a signal. */
static bool await_signal(struct cond *cond, struct os_queue queue, uint32_t noted,
                         uint64_t deadline)
{
    struct wait wait = {.object = NULL};

    spk_wait_begin(&wait, cond, deadline);
    for (uint32_t seen; (seen = cell_read(&cond->sequence)) / COND_SIGNAL == noted;) {
        const bool is_late = wait_is_late(&wait);
        const bool spins = !is_late && wait_next(&wait) != STEP_PARK;
        const bool parks = !is_late && !spins && parks_in_kernel();
        const uint32_t flagged =
            (seen & ~COND_SPINNING) | (spins ? COND_SPINNING : 0) | (parks ? COND_PARKED : 0);
        const struct parking parking = {queue, flagged, false, true};

        if (flagged != seen && !cell_swap(&cond->sequence, seen, flagged))
            continue;
        if (is_late)
            return false;
        if (!spk_wait_spin(&wait) &&
            spk_wait_park(&wait, parks ? parking : unwakeable, deadline) == PARK_WOKEN)
            return true;
    }
    spk_wait_saw(&wait, SAW_FREE);
    return true;
}

static inline int cond_wait(struct cond *cond, word_t *mutex, uint64_t deadline,
                            const void *call_site)
{
    const int saved_errno = errno;
    uint32_t noted;
    const uint32_t waiters = cond_enter(cond, &noted);
    bool is_in_time;

    (void)lock_release(mutex);
    if (waiters) {
        is_in_time = await_signal(cond, cond_queue(cond, waiters), noted, deadline);
        cond_leave(cond);
    } else {
        spk_os_sleep(SHORTEST_SLEEP); /* and then a spurious wake-up */
        is_in_time = spk_os_now() < deadline;
    }
    errno = saved_errno;
    (void)acquire_slowly(mutex, NEVER, true, call_site);
    return is_in_time ? 0 : ETIMEDOUT;
}

/* ---- The beginning and the end ---- */

static inline void cond_init(struct cond *cond, bool shared)
{
    spk_history_forget(cond);
    cell_init(&cond->sequence, 0);
    cell_init(&cond->waiters, shared ? COND_SHARED : 0);
}

/* Waits for those who were signalled to leave. On a shared condition, they may have been killed. */
static inline int cond_destroy(struct cond *cond)
{
    const int saved_errno = errno;
    uint32_t waiters = cell_read(&cond->waiters);
    struct wait wait = {.object = NULL};

    if (present_of(waiters))
        spk_wait_begin(&wait, NULL, waiters & COND_SHARED ? spk_os_now() + LEAVING_TAKES : NEVER);
    while (present_of(waiters) && !unclaimed_of(waiters) && !wait_is_late(&wait)) {
        if (!spk_wait_spin(&wait))
            (void)spk_wait_park(&wait, unwakeable, wait_deadline(&wait));
        waiters = cell_read(&cond->waiters);
    }
    light_fence(); /* pairs with cond_leave() */
    if (diag_has_checkers())
        spk_checkers_acquire(&cond->waiters.bits);
    spk_owner_forget(&cond->waiters.bits);
    errno = saved_errno;
    return present_of(waiters) ? EBUSY : 0;
}

#endif
