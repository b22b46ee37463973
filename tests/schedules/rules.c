#include "rules.h"

#include "memory.h"
#include "setup.h"
#include "wait/spinners.h"

#include <errno.h>

#define LONGEST_EXCUSE (60 * SECOND) /* so that a timed lock's deadline hides nothing */

const char *broken_rule;
unsigned paths_reached;

void rules_fail(const char *rule)
{
    if (!broken_rule)
        broken_rule = rule;
}

bool rules_is_mutex(int cell)
{
    return memory_cells[cell].lock != NO_LOCK && memory_cells[cell].offset < target_word_size;
}

void rules_access(struct state *state, struct thread *thread, int cell)
{
    struct location *accessed = &memory_cells[cell];
    const enum request_kind kind = request_of(thread)->kind;

    if (accessed->lock == NO_LOCK) {
        if (kind != REQUEST_LOAD)
            accessed->writers |= 1U << lock_of(thread);
        if (kind == REQUEST_LOAD && (accessed->writers & ~(1U << lock_of(thread))))
            paths_reached |= COLLIDED;
    } else if (kind == REQUEST_WAIT && rules_is_mutex(cell)) {
        if (!(memory_lock_state(state, thread, accessed->lock) & LOCK_HELD))
            thread->excused = EXCUSED_BY_HANDOFF;
        else if (memory_is_buffered_elsewhere(state, thread, cell))
            thread->excused = EXCUSED_BY_RACE;
    }
    target_protocol->accesses(state, thread, cell);
}

/* A try may fail for a holder that has left, unless something has told the thread of its leaving.
 */
void rules_read_stale(struct thread *thread)
{
    thread->met_holder |= has_trait(thread, TRIES) && !is_releasing(thread);
}

/* A lock counts as held while it is being handed over, unless nobody is left to come for it. */
bool rules_counts_as_held(const struct state *state, const struct thread *thread, int lock)
{
    const unsigned lock_state = memory_lock_state(state, thread, lock);
    bool may_be_awaited = state->may_need_rescue;

    for (const struct thread *other = state->threads; other < state->threads + thread_count;
         other++)
        may_be_awaited |= other != thread && other->point && lock_of(other) == lock;
    return (lock_state & LOCK_HELD) || ((lock_state & LOCK_HANDOFF_PENDING) && may_be_awaited);
}

void rules_blocks(const struct state *state, struct thread *thread)
{
    if (memory_lock_state(state, thread, lock_of(thread)) & LOCK_HANDOFF_PENDING)
        thread->excused = EXCUSED_BY_HANDOFF;
}

/* A native word shows its taker that a handoff was pending, so the taker answers for those
 * sleepers. */
static void end_handoff_excuses(struct state *state, int lock)
{
    for (int i = 0; i < thread_count && scenario_kind != PRELOADED; i++) {
        struct thread *other = &state->threads[i];
        if (other->asleep && lock_of(other) == lock && other->excused == EXCUSED_BY_HANDOFF)
            other->excused = NOT_EXCUSED;
    }
}

void rules_lock_written(struct state *state, struct thread *thread, int lock, unsigned before)
{
    const unsigned after = memory_lock_state(state, thread, lock);

    if (after & ~before & LOCK_HELD)
        end_handoff_excuses(state, lock);
    target_protocol->wrote(state, thread, before, after);
}

void rules_store_drains(const struct state *state, int lock)
{
    static const struct thread bystander;

    if (memory_lock_state(state, &bystander, lock) & LOCK_HAS_SLEEPERS)
        paths_reached |= FLAG_WIPED;
}

void rules_refused(const struct thread *thread, int result)
{
    if (result == EBUSY && has_trait(thread, TRIES)) {
        paths_reached |= BUSY;
        if (!thread->met_holder)
            rules_fail("trylock failed on an idle lock");
    } else if (result == ETIMEDOUT && has_trait(thread, TIMED | IMPATIENT)) {
        paths_reached |= GAVE_UP;
        if (has_trait(thread, TIMED) && call_points[thread->point].history.clock < CLOCK_DEADLINE)
            rules_fail("timed out before its deadline");
    } else {
        rules_fail("an undocumented result");
    }
}

unsigned rules_excuse(const struct state *state, const struct thread *thread)
{
    const uint64_t clock = call_points[thread->point].history.clock;

    if (request_of(thread)->deadline == CLOCK_DEADLINE &&
        target_protocol->rightly_waits(state, thread))
        return WAITED_OUT;
    if (request_of(thread)->deadline > clock + LONGEST_EXCUSE)
        return NO_PATH;
    if (request_of(thread)->kind == REQUEST_SLEEP ||
        (request_of(thread)->kind == REQUEST_BLOCK && state->threads[thread_count - 1].process))
        return SLEPT;
    if (thread->excused == EXCUSED_BY_LOST_NOTE)
        return STEPPED_BACK;
    if (thread->excused != NOT_EXCUSED)
        return thread->excused == EXCUSED_BY_HANDOFF ? HANDOFF_TIMED_OUT : RACE_TIMED_OUT;
    return (scenario.options & RESCUE) && state->may_need_rescue ? RESCUED : NO_PATH;
}

/* A count that outlived its spinners would owe a wake-up that nobody makes. */
static bool leaks_count(const struct state *state, int cell)
{
    return memory_cells[cell].address ==
               (uintptr_t)&spinners_entry_of(memory_lock(0, 0))->spinners &&
           (memory_value(state->cells[cell]) & (SPINNERS_COUNT | SPINNERS_OWE));
}

void rules_at_end(const struct state *state)
{
    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].point && !target_protocol->rightly_waits(state, &state->threads[i]))
            rules_fail("lost wake-up");
    target_protocol->at_end(state);
    for (int cell = 1; cell < memory_cell_count; cell++)
        if (!state->may_need_rescue && leaks_count(state, cell))
            rules_fail("a count leaks");
}
