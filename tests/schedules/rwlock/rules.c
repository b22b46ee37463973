/*
 * The rules of a reader-writer lock. Holds are anonymous, so a thread is HOLDING from the return of
 * its lock until the first write of its unlock. It is TAKEN while it has only the mutex.
 */
#include "rules.h"

#include "holds.h"
#include "memory.h"
#include "setup.h"
#include "views.h"

#include <string.h>

static unsigned holds(const struct state *state, const struct thread *thread)
{
    return memory_inspect(state, thread, 0, holds_in_count) +
           memory_inspect(state, thread, 0, holds_in_slots);
}

static bool is_reader(const struct thread *thread)
{
    return thread->phase == KEEPING || has_trait(thread, READS);
}

static bool has_keeper(const struct state *state)
{
    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].phase == KEEPING)
            return true;
    return false;
}

static bool has_reader_at_mutex(const struct state *state)
{
    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].phase == TAKEN && is_reader(&state->threads[i]))
            return true;
    return false;
}

/* Only a writer may make a reader's try fail. */
static bool meets_holder(const struct state *state, const struct thread *thread)
{
    if (is_reader(thread))
        return (memory_lock_state(state, thread, 0) & LOCK_HELD) &&
               !(target_word_size == sizeof(uint32_t) && has_reader_at_mutex(state));
    return (thread->phase == ACQUIRING && rules_counts_as_held(state, thread, 0)) ||
           holds(state, thread);
}

static void accesses(struct state *state, struct thread *thread, int cell)
{
    const enum request_kind kind = request_of(thread)->kind;
    const bool is_lock = memory_cells[cell].lock != NO_LOCK;

    if (is_lock && thread->is_overtaken)
        rules_fail("access after release");
    if (thread->phase == HOLDING && (is_lock ? kind != REQUEST_LOAD : kind == REQUEST_UPDATE))
        thread->phase = RELEASED;
    if (has_trait(thread, TRIES) && !is_releasing(thread))
        thread->met_holder |= meets_holder(state, thread);
    if (is_lock && kind == REQUEST_WAIT && !rules_is_mutex(cell)) {
        paths_reached |= DRAIN_PARKED;
        if (strpbrk(scenario.script, "UH"))
            thread->excused = EXCUSED_BY_LOST_NOTE;
    }
    /* Only slots are changed by a compare-and-swap that is as wide as an address. */
    if (kind == REQUEST_UPDATE && memory_cells[cell].size == sizeof(uintptr_t))
        paths_reached |= is_reader(thread) ? READ_IN_SLOT : GATHERED;
}

static void wrote(struct state *state, struct thread *thread, unsigned before, unsigned after)
{
    if (after & ~before & LOCK_HELD) {
        thread->phase = TAKEN;
        paths_reached |= is_reader(thread) ? READ_THROUGH_MUTEX : NO_PATH;
    } else if (before & ~after & LOCK_HELD) {
        paths_reached |=
            (thread->phase == ACQUIRING && !has_trait(thread, TIMED | IMPATIENT) ? EVICTED_WRITER
                                                                                 : NO_PATH) |
            (after & LOCK_HANDOFF_PENDING ? HANDOFF : NO_PATH);
        for (int i = 0; i < thread_count; i++)
            if (state->threads[i].phase == TAKEN)
                state->threads[i].phase = ACQUIRING;
    }
}

static void acquired(struct state *state, struct thread *thread)
{
    for (int i = 0; i < thread_count; i++) {
        struct thread *other = &state->threads[i];
        const bool is_inside = other->phase == HOLDING || other->phase == KEEPING;
        const bool may_share = is_reader(thread) && is_reader(other);

        if (is_inside && may_share)
            paths_reached |= READ_TOGETHER;
        else if (is_inside)
            rules_fail("broken exclusion");
        other->is_overtaken |= other->phase == RELEASED && !may_share;
    }
    if (!(is_reader(thread) ? views_use_shared : views_use_exclusively)(state, thread))
        rules_fail("data race");
    thread->phase = action_of(thread)->release ? HOLDING : KEEPING;
}

static void returned(struct state *state, struct thread *thread, int result)
{
    if (thread->phase == HOLDING || (thread->phase == RELEASED && result != 0))
        rules_fail("unlock failed");
    else if (thread->phase == RELEASED)
        thread->phase = ACQUIRING;
    else if (result == 0)
        acquired(state, thread);
    else
        rules_refused(thread, result);
    thread->met_holder = thread->is_overtaken = false;
}

/* A thread that dies awake may have added a hold, or have the mutex and not yet be draining. */
static bool may_die(const struct state *state, const struct thread *thread)
{
    return thread->phase == TAKEN ? memory_inspect(state, thread, 0, writer_is_draining) != 0
                                  : thread->phase == ACQUIRING && thread->asleep;
}

/* A reader that never leaves keeps writers out, and through them other readers. */
static bool rightly_waits(const struct state *state, const struct thread *thread)
{
    bool has_writer = !is_reader(thread);

    for (int i = 0; i < thread_count; i++)
        has_writer |= state->threads[i].phase == TAKEN && !is_reader(&state->threads[i]);
    return has_writer && has_keeper(state);
}

/* A dead writer may stay draining until somebody needs the lock. */
static void at_end(const struct state *state)
{
    const struct thread *any = state->threads;
    const bool is_taken = (memory_lock_state(state, any, 0) & LOCK_HELD) ||
                          memory_inspect(state, any, 0, writer_is_draining);
    bool has_writer = state->may_need_rescue;
    unsigned keepers = 0;

    for (int i = 0; i < thread_count; i++) {
        keepers += state->threads[i].phase == KEEPING;
        has_writer |= state->threads[i].point && state->threads[i].phase == TAKEN;
    }
    if (holds(state, any) != keepers || (is_taken && !has_writer))
        rules_fail("the lock does not end idle");
}

const struct protocol rwlock_protocol = {accesses, wrote, returned, may_die, rightly_waits, at_end};
