/* The rules of a condition variable. Those of its mutex hold as well. */
#include "rules.h"

#include "memory.h"
#include "monitor.h"
#include "setup.h"
#include "views.h"

#include <errno.h>
#include <string.h>

static bool is_cond(int cell)
{
    return memory_cells[cell].lock != NO_LOCK && monitor_is_cond(memory_cells[cell].offset);
}

static unsigned tokens(const struct state *state, const struct thread *thread)
{
    return memory_inspect(state, thread, 0, monitor_tokens);
}

static void accesses(struct state *state, struct thread *thread, int cell)
{
    const struct history *history = &call_points[thread->point].history;

    if (is_cond(cell) && state->is_destroyed)
        rules_fail("access after destroy");
    if (is_cond(cell) && strpbrk(scenario.script, "XY"))
        (void)views_use_shared(state, thread);
    if (is_cond(cell) && has_trait(thread, DESTROYS) && !action_of(thread)->release &&
        (history->has_polled || history->has_slept))
        paths_reached |= DESTROY_WAITED;
    mutex_protocol.accesses(state, thread, cell);
}

static void wrote(struct state *state, struct thread *thread, unsigned before, unsigned after)
{
    mutex_protocol.wrote(state, thread, before, after);
}

/* Whatever it returns, a call that began by locking must own the mutex. */
static void returned(struct state *state, struct thread *thread, int result)
{
    if (is_releasing(thread)) {
        mutex_protocol.returned(state, thread, result);
        return;
    }
    if (!has_trait(thread, DESTROYS)) {
        if (result != 0)
            rules_refused(thread, result);
    } else if (result == 0) {
        state->is_destroyed = true;
        if (!views_use_exclusively(state, thread) && !state->may_need_rescue)
            rules_fail("access after destroy");
    } else if (result != EBUSY || !state->may_need_rescue) {
        rules_fail("destroy failed");
    }
    mutex_protocol.returned(state, thread, 0);
}

/* A waiter that dies after it was signalled takes the signal with it, as it would anywhere. */
static bool may_die(const struct state *state, const struct thread *thread)
{
    return thread->phase == ACQUIRING && has_trait(thread, WAITS) &&
           (tokens(state, thread) == 0 || tokens(state, thread) >= PLENTY);
}

/* The wait queue does not show what a thread sleeps on, but at_end() counts the waiters. */
static bool rightly_waits(const struct state *state, const struct thread *thread)
{
    const enum request_kind kind = request_of(thread)->kind;

    return has_trait(thread, WAITS) &&
           (kind == REQUEST_BLOCK || (kind == REQUEST_WAIT && is_cond(memory_cell_of(thread)))) &&
           !(has_trait(thread, TAKES_TOKEN) && tokens(state, thread));
}

static void at_end(const struct state *state)
{
    const unsigned counted = memory_inspect(state, state->threads, 0, monitor_waiters);
    unsigned sleepers = 0;

    for (int i = 0; i < thread_count; i++)
        sleepers += state->threads[i].asleep;
    if (counted < sleepers)
        rules_fail("lost wake-up");
    if (counted > sleepers && !state->may_need_rescue)
        rules_fail("a count leaks");
    mutex_protocol.at_end(state);
}

const struct protocol cond_protocol = {accesses, wrote, returned, may_die, rightly_waits, at_end};
