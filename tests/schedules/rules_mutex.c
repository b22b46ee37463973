/* The rules of an exclusive lock. */
#include "memory.h"
#include "rules.h"
#include "setup.h"
#include "wait/stamp.h"

#include <string.h>

static void accesses(struct state *state, struct thread *thread, int cell)
{
    const int lock = memory_cells[cell].lock;

    if (lock != NO_LOCK && thread->phase == RELEASED)
        rules_fail("access after release");
    else if (has_trait(thread, TRIES) && thread->phase == ACQUIRING)
        thread->met_holder |= rules_counts_as_held(state, thread, lock_of(thread));
}

static void released(struct thread *thread, unsigned after)
{
    if (request_of(thread)->change.order != SEAM_RELEASE)
        rules_fail("released without release ordering");
    thread->phase = thread->phase == HOLDING ? RELEASED : ACQUIRING;
    if (request_of(thread)->kind == REQUEST_UNLOCKED_UPDATE)
        paths_reached |= UNLOCKED_RELEASE;
    if (after & LOCK_HANDOFF_PENDING)
        paths_reached |= HANDOFF;
}

static void wrote(struct state *state, struct thread *thread, unsigned before, unsigned after)
{
    const bool may_release =
        thread->phase == HOLDING || (thread->phase == TAKEN && has_trait(thread, WAITS));

    if (after & ~before & LOCK_HELD) {
        thread->phase = TAKEN;
        thread->lacks_acquire = request_of(thread)->change.order != SEAM_ACQUIRE;
    } else if ((before & ~after & LOCK_HELD) && may_release) {
        released(thread, after);
    } else if (before & ~after & LOCK_HELD) {
        rules_fail("freed by a thread that does not hold it");
    }
    if (has_trait(thread, WIPES) && (before & ~after & (LOCK_HELD | LOCK_HAS_SLEEPERS)))
        state->may_need_rescue = true;
}

static void acquired(const struct state *state, struct thread *thread)
{
    const struct history *history = &call_points[thread->point].history;

    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].phase == HOLDING && lock_of(&state->threads[i]) == lock_of(thread))
            rules_fail("broken exclusion");
    if (thread->phase != TAKEN)
        rules_fail("broken exclusion");
    if (thread->lacks_acquire)
        rules_fail("taken without acquire ordering");
    if (history->has_polled && !history->has_slept)
        paths_reached |= SPIN_WON;
    thread->phase = HOLDING;
}

static void returned(struct state *state, struct thread *thread, int result)
{
    if (!action_of(thread)->release)
        return;
    if (thread->phase == HOLDING || (thread->phase == RELEASED && result != 0))
        rules_fail("unlock failed");
    else if (thread->phase == RELEASED)
        thread->phase = ACQUIRING;
    else if (result == 0)
        acquired(state, thread);
    else if (thread->phase != ACQUIRING)
        rules_fail("took the lock and reported failure");
    else
        rules_refused(thread, result);
    thread->met_holder = false;
}

static bool may_die(const struct state *state, const struct thread *thread)
{
    (void)state;
    return thread->phase == ACQUIRING;
}

static bool rightly_waits(const struct state *state, const struct thread *thread)
{
    (void)state, (void)thread;
    return false;
}

static bool is_as_initialised(const struct state *state, int cell)
{
    const struct location *part = &memory_cells[cell];
    const uint64_t changed =
        memory_value(state->cells[cell]) ^ seam_peek((const void *)part->address, part->size);

    /* In spinpark's own word, the stamp is then counting atomic releases down. */
    return !(scenario_kind == PRELOADED ? changed : changed & ~(uint64_t)STAMP_MASK);
}

static void at_end(const struct state *state)
{
    /* A dead waiter may leave its slot or a handoff, and version 1.0 a stamp. A failed unlocked
     * release may revive the request of a waiter that gave up. libc's word holds none of these. */
    const bool may_hold_leftovers =
        state->may_need_rescue || strchr(scenario.script, 'R') ||
        (strpbrk(scenario.script, "DZ") &&
         (memory_lock_state(state, state->threads, 0) & LOCK_HANDOFF_PENDING));
    /* A lock of several words counts its turns, and leaves stale hints. */
    const bool exactly =
        target_word_size == sizeof(uint32_t) && (scenario_kind == PRELOADED || !may_hold_leftovers);

    for (int cell = 1; cell < memory_cell_count; cell++)
        if (rules_is_mutex(cell) &&
            ((exactly && !is_as_initialised(state, cell)) ||
             (memory_lock_state(state, state->threads, memory_cells[cell].lock) & LOCK_HELD)))
            rules_fail("the lock does not end idle");
}

const struct protocol mutex_protocol = {accesses, wrote, returned, may_die, rightly_waits, at_end};
