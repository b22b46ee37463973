#include "rules.h"

#include "memory.h"
#include "setup.h"
#include "wait/spinners.h"

#include <errno.h>
#include <string.h>

#define LONGEST_EXCUSE (60 * SECOND) /* so that a timed lock's deadline hides nothing */

const char *broken_rule;
unsigned paths_reached;

void rules_fail(const char *rule)
{
    if (!broken_rule)
        broken_rule = rule;
}

static bool is_foreign(const struct thread *thread)
{
    return action_of(thread)->letter == 'F' || action_of(thread)->letter == 'X';
}

static bool is_trylock(const struct thread *thread)
{
    return action_of(thread)->letter == 'T' || action_of(thread)->letter == 'X';
}

void rules_access(const struct state *state, struct thread *thread, int cell)
{
    struct cell *accessed = &memory_cells[cell];
    const enum request_kind kind = request_of(thread)->kind;

    if (accessed->lock == NO_LOCK) {
        if (kind != REQUEST_LOAD)
            accessed->writers |= 1U << lock_of(thread);
        if (kind == REQUEST_LOAD && (accessed->writers & ~(1U << lock_of(thread))))
            paths_reached |= COLLIDED;
    } else if (thread->phase == RELEASED) {
        rules_fail("access after release");
    } else if (kind == REQUEST_WAIT) {
        if (!(memory_lock_state(state, thread, accessed->lock) & LOCK_HELD))
            thread->excused = EXCUSED_BY_HANDOFF;
        else if (memory_is_buffered_elsewhere(state, thread, cell))
            thread->excused = EXCUSED_BY_RACE;
    } else if (is_trylock(thread) && thread->phase == ACQUIRING) {
        thread->met_holder |= (memory_lock_state(state, thread, accessed->lock) & LOCK_HELD) != 0;
    }
}

void rules_blocks(const struct state *state, struct thread *thread)
{
    if (memory_lock_state(state, thread, lock_of(thread)) & LOCK_HANDOFF_PENDING)
        thread->excused = EXCUSED_BY_HANDOFF;
}

static void taken(struct state *state, struct thread *thread, int lock)
{
    if (request_of(thread)->change.order != SEAM_ACQUIRE)
        rules_fail("taken without acquire ordering");
    thread->phase = TAKEN;

    /* A native word shows its taker that a handoff was pending, so the taker answers for those
     * sleepers. */
    for (int i = 0; i < thread_count && scenario_kind != PRELOADED; i++) {
        struct thread *other = &state->threads[i];
        if (other->asleep && lock_of(other) == lock && other->excused == EXCUSED_BY_HANDOFF)
            other->excused = NOT_EXCUSED;
    }
}

static void released(struct thread *thread, unsigned after)
{
    if (request_of(thread)->change.order != SEAM_RELEASE)
        rules_fail("released without release ordering");
    thread->phase = RELEASED;
    if (request_of(thread)->kind == REQUEST_UNLOCKED_UPDATE)
        paths_reached |= UNLOCKED_RELEASE;
    if (after & LOCK_HANDOFF_PENDING)
        paths_reached |= HANDOFF;
}

void rules_lock_written(struct state *state, struct thread *thread, int lock, unsigned before)
{
    const unsigned after = memory_lock_state(state, thread, lock);

    if (after & ~before & LOCK_HELD)
        taken(state, thread, lock);
    else if ((before & ~after & LOCK_HELD) && thread->phase == HOLDING)
        released(thread, after);
    else if (before & ~after & LOCK_HELD)
        rules_fail("freed by a thread that does not hold it");

    if (is_foreign(thread) && (before & ~after & (LOCK_HELD | LOCK_HAS_SLEEPERS)))
        state->may_need_rescue = true;
}

void rules_store_drains(const struct state *state, int lock)
{
    static const struct thread bystander;

    if (memory_lock_state(state, &bystander, lock) & LOCK_HAS_SLEEPERS)
        paths_reached |= FLAG_WIPED;
}

static void acquired(const struct state *state, struct thread *thread)
{
    const struct history *history = &call_points[thread->point].history;

    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].phase == HOLDING && lock_of(&state->threads[i]) == lock_of(thread))
            rules_fail("broken exclusion");
    if (thread->phase != TAKEN)
        rules_fail("broken exclusion");
    if (history->has_polled && !history->has_slept)
        paths_reached |= SPIN_WON;
    thread->phase = HOLDING;
}

static void refused(const struct thread *thread, int result)
{
    const char letter = action_of(thread)->letter;

    if (thread->phase != ACQUIRING)
        rules_fail("took the lock and reported failure");
    if (result == EBUSY && is_trylock(thread)) {
        paths_reached |= BUSY;
        if (!thread->met_holder)
            rules_fail("trylock failed on an idle lock");
    } else if (result == ETIMEDOUT && (letter == 'D' || letter == 'Z')) {
        paths_reached |= GAVE_UP;
        if (letter == 'D' && call_points[thread->point].history.clock < CLOCK_DEADLINE)
            rules_fail("timed out before its deadline");
    } else {
        rules_fail("an undocumented result");
    }
}

void rules_returned(const struct state *state, struct thread *thread, int result)
{
    if (!action_of(thread)->release)
        return;
    if (thread->phase == HOLDING || (thread->phase == RELEASED && result != 0))
        rules_fail("unlock failed");
    else if (thread->phase == RELEASED)
        thread->phase = ACQUIRING;
    else if (result == 0)
        acquired(state, thread);
    else
        refused(thread, result);
    thread->met_holder = false;
}

unsigned rules_excuse(const struct state *state, const struct thread *thread)
{
    const uint64_t clock = call_points[thread->point].history.clock;

    if (request_of(thread)->deadline > clock + LONGEST_EXCUSE)
        return NO_PATH;
    if (request_of(thread)->kind == REQUEST_SLEEP ||
        (request_of(thread)->kind == REQUEST_BLOCK && state->threads[thread_count - 1].process))
        return SLEPT;
    if (thread->excused != NOT_EXCUSED)
        return thread->excused == EXCUSED_BY_HANDOFF ? HANDOFF_TIMED_OUT : RACE_TIMED_OUT;
    return (scenario.options & RESCUE) && state->may_need_rescue ? RESCUED : NO_PATH;
}

static bool is_as_initialised(const struct state *state, int cell)
{
    const struct cell *part = &memory_cells[cell];
    return memory_value(state->cells[cell]) == seam_peek((const void *)part->address, part->size);
}

/* A count that outlived its spinners would take on a duty that nobody fulfils. */
static bool leaks_count(const struct state *state, int cell)
{
    return memory_cells[cell].address == (uintptr_t)spk_spinners_cell(memory_lock(0, 0)) &&
           (memory_value(state->cells[cell]) & (SPINNERS_COUNT | SPINNERS_DUTY));
}

void rules_at_end(const struct state *state)
{
    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].point)
            rules_fail("lost wake-up");

    /* A dead waiter may leave its slot or a handoff, and version 1.0 a stamp. A failed unlocked
     * release may revive the request of a waiter that gave up. libc's word holds none of these. */
    const bool may_hold_leftovers =
        state->may_need_rescue || strchr(scenario.script, 'R') ||
        (strpbrk(scenario.script, "DZ") &&
         (memory_lock_state(state, state->threads, 0) & LOCK_HANDOFF_PENDING));
    const bool exactly =
        target_has_one_idle_value && (scenario_kind == PRELOADED || !may_hold_leftovers);
    for (int cell = 1; cell < memory_cell_count; cell++) {
        const int lock = memory_cells[cell].lock;
        if (lock != NO_LOCK && ((exactly && !is_as_initialised(state, cell)) ||
                                (memory_lock_state(state, state->threads, lock) & LOCK_HELD)))
            rules_fail("the lock does not end idle");
        if (!state->may_need_rescue && leaks_count(state, cell))
            rules_fail("a count leaks");
    }
}
