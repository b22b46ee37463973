#include "sampled_report.h"

#include "../common.h"
#include "naming.h"
#include "runners.h"

#include <stdlib.h>

/* The report must stay small enough to open, and a frame takes some hundred bytes of it. */
#define FRAMES_PER_REPORT 100000

/* As in `spinpark why`, since one thread may unlock what another has locked. */
#define DEADLOCK_MUST_LAST (200 * MILLISECOND)

struct reporter {
    const struct sampling *from;
    size_t frames; /* so far */
    uint64_t dropped_stacks;
};

struct counts {
    uint64_t waits;
    uint64_t time;
    uint64_t longest;
};

static json_t *new_counts(struct counts counts)
{
    return json_pack("{so si si si so so}", "contended", new_number(counts.waits), "spin_wins", 0,
                     "parks", 0, "timeouts", 0, "total_wait_ns", new_number(counts.time),
                     "worst_wait_ns", new_number(counts.longest));
}

static json_t *new_frames(struct reporter *self, const uint64_t *addresses, size_t count)
{
    const bool has_room = self->frames < FRAMES_PER_REPORT;
    json_t *frames = name_frames(self->from->target, addresses, has_room ? count : 0);

    self->frames += json_array_size(frames);
    self->dropped_stacks += !has_room;
    return frames;
}

static const char *function_from_outside(const json_t *frames, size_t index)
{
    return text_in(json_array_get(frames, json_array_size(frames) - 1 - index), "function");
}

/* Of the functions that are inlined at a holder's address, how many do not contain its lock call.
 */
static size_t count_inlined_in_hold(struct target *target, const struct stack_tally *stack)
{
    json_t *here = name_frames(target, stack->frames, 1);
    json_t *at_call = name_frames(target, &stack->lock_call, 1);
    size_t shared = 1;

    while (shared < json_array_size(here) &&
           strcmp(function_from_outside(here, shared), function_from_outside(at_call, shared)) == 0)
        shared++;

    const size_t count = json_array_size(here) - shared;
    json_decref(at_call);
    json_decref(here);
    return count;
}

static json_t *new_stack(struct reporter *self, const struct stack_tally *stack)
{
    json_t *frames = new_frames(self, stack->frames, stack->depth);

    for (size_t i = stack->lock_call ? count_inlined_in_hold(self->from->target, stack) : 0; i > 0;
         i--)
        json_array_remove(frames, 0);
    return frames;
}

static json_t *new_stacks(struct reporter *self, const struct stack_tallies *stacks)
{
    json_t *list = json_array();

    for (size_t i = 0; i < stacks->count; i++) {
        const struct stack_tally *stack = stacks->all[i];
        json_array_append_new(list, json_pack("{so so so}", "wait_ns", new_number(stack->time),
                                              "samples", new_number(stack->samples), "stack",
                                              new_stack(self, stack)));
    }
    sort_by(list, "wait_ns");
    return list;
}

/*
 * After a long hold, the waiters wake one by one, and the mutex is free or changes hands too
 * quickly to see. If holders were seen for most of the waiting, they share that rest. Otherwise the
 * holds are short, and the few that were seen may not be typical.
 */
static json_t *new_holders(struct reporter *self, const struct wait_tally *lock, uint64_t total)
{
    json_t *list = new_stacks(self, &lock->stacks[ROLE_HOLDER]);
    uint64_t seen = 0;

    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_array_size(json_object_get(json_array_get(list, i), "stack")))
            seen += number_in(json_array_get(list, i), "wait_ns");
    if (lock->kind != AWAITS_MUTEX || seen <= total / 2)
        return list;

    /* Each takes its part of what is left, so that the parts add up exactly. */
    for (size_t i = json_array_size(list); i-- > 0;) {
        json_t *holder = json_array_get(list, i);
        const uint64_t own = number_in(holder, "wait_ns");

        if (json_array_size(json_object_get(holder, "stack")) == 0) {
            json_array_remove(list, i);
            continue;
        }
        const uint64_t part =
            own == seen ? total : (uint64_t)((double)own / (double)seen * (double)total);
        json_object_set_new(holder, "wait_ns", new_number(part));
        seen -= own;
        total -= part;
    }
    return list;
}

/* ---- Waits in progress ---- */

/* The thread that a holder waits for in pthread_join(), or NULL. */
static const struct watched *joined_by(const struct sampling *from, pid_t holder)
{
    const struct watched *joiner = watched_by_id(from->threads, holder);

    return joiner && joiner->wait.kind == AWAITS_THREAD && joined_thread(&joiner->call)
               ? watched_by_inner_id(from->threads, joined_thread(&joiner->call))
               : NULL;
}

static json_t *new_holder(struct reporter *self, const struct wait_tally *lock)
{
    const struct holder_sighting *holder = &lock->holder;

    if (!holder->thread)
        return json_null();

    char *call = holder->call == CALL_RUNNING ? NULL : call_name(holder->call);
    json_t *object =
        json_pack("{si ss ss? so}", "thread", holder->thread, "state", call ? "asleep" : "running",
                  "asleep_in", call, "stack",
                  new_frames(self, lock->whole_holder->frames, lock->whole_holder->depth));
    const struct watched *joined = joined_by(self->from, holder->thread);
    if (joined)
        json_object_set_new(object, "joins", json_integer(joined->id));
    free(call);
    return object;
}

/* Those that the last two samples or more have seen. */
static json_t *new_waits_in_progress(struct reporter *self, const struct wait_tally *lock)
{
    const struct sampling *from = self->from;
    json_t *list = json_array();

    for (size_t i = 0; lock->holder.sample == from->tally->samples && i < from->threads.count;
         i++) {
        const struct watched *thread = &from->threads.all[i];

        if (thread->awaited == lock && is_held_up(thread) &&
            thread->first_seen_at < from->sampled_at)
            json_array_append_new(
                list, json_pack("{so si si so so}", "wait_ns",
                                new_number(from->sampled_at - thread->first_seen_at), "pid",
                                from->process, "thread", thread->id, "stack",
                                new_stack(self, thread->stack), "holder", new_holder(self, lock)));
    }
    sort_by(list, "wait_ns");
    return list;
}

/* The thread behind which this one has been waiting for long, with no timeout. Or NULL. */
static const struct watched *lasting_holder(const struct sampling *from,
                                            const struct watched *thread)
{
    if (!is_held_up(thread) || thread->wait.has_deadline ||
        from->sampled_at - thread->behind_holder_since < DEADLOCK_MUST_LAST)
        return NULL;

    const struct watched *joined = joined_by(from, thread->holder);
    return joined ? joined : watched_by_id(from->threads, thread->holder);
}

/* Each thread of a cycle has been in its wait since before the others were seen to wait for it. */
static json_t *new_deadlocks(const struct sampling *from)
{
    const struct watched *all = from->threads.all;
    size_t *reached_in = allocate(from->threads.count, sizeof *reached_in);
    json_t *cycles = json_array();

    for (size_t walk = 1; walk <= from->threads.count; walk++) {
        const struct watched *at = &all[walk - 1];

        for (; at && !reached_in[at - all]; at = lasting_holder(from, at))
            reached_in[at - all] = walk;
        if (!at || reached_in[at - all] != walk)
            continue;

        json_t *cycle = json_array();
        for (const struct watched *member = at; member && (member != at || !json_array_size(cycle));
             member = lasting_holder(from, member))
            json_array_append_new(cycle, json_integer(member->id));
        json_array_append_new(cycles, cycle);
    }
    free(reached_in);
    return cycles;
}

/* ---- The report ---- */

static json_t *new_lock(struct reporter *self, const struct wait_tally *wait, struct counts *totals)
{
    const struct stack_tallies *waiters = &wait->stacks[ROLE_WAITER];
    const bool is_replaced =
        wait->is_spinparks && wait->kind != AWAITS_SPINPARK && wait->kind != AWAITS_SPINPARK_RWLOCK;
    struct counts counts = {wait->waits, 0, wait->longest};
    uint64_t samples = 0;

    for (size_t i = 0; i < waiters->count; i++) {
        counts.time += waiters->all[i]->time;
        samples += waiters->all[i]->samples;
    }
    totals->waits += counts.waits;
    totals->time += counts.time;
    totals->longest = max_u64(totals->longest, counts.longest);

    json_t *lock = json_pack("{so ss sb ss si so s[i] so}", "name", new_text(wait->name), "kind",
                             awaited_name(wait->kind), "replaced", is_replaced, "state", "live",
                             "count", 1, "program", new_text(self->from->program), "pids",
                             self->from->process, "samples", new_number(samples));
    json_object_update(lock, wait->place);
    json_object_update_new(lock, new_counts(counts));

    /* Samples tell how much was waited, but not how long one wait took. */
    json_object_update_new(lock, json_pack("{sf si si si si s[] s[] s[] s[]}", "spin_success", 0.0,
                                           "budget_ns", 0, "p50_ns", 0, "p90_ns", 0, "p99_ns", 0,
                                           "histogram", "sites", "initialised_at", "wrappers"));
    json_object_set_new(lock, "holders", new_holders(self, wait, counts.time));
    json_object_set_new(lock, "waiters", new_stacks(self, waiters));
    json_object_set_new(lock, "in_progress", new_waits_in_progress(self, wait));
    return lock;
}

static void add_idle_waits(struct reporter *self, json_t *list, const struct wait_tally *wait)
{
    json_t *stacks = new_stacks(self, &wait->stacks[ROLE_WAITER]);

    for (size_t i = 0; i < json_array_size(stacks); i++)
        json_object_set_new(json_array_get(stacks, i), "kind",
                            json_string(awaited_name(wait->kind)));
    json_array_extend(list, stacks);
    json_decref(stacks);
}

json_t *report_sampling(const struct sampling *from)
{
    const struct tally *tally = from->tally;
    struct reporter self = {from, 0, tally->dropped_stacks};
    struct counts totals = {0};
    json_t *locks = json_array();
    json_t *idle = json_array();

    for (size_t i = 0; i < tally->count; i++) {
        if (!is_contention(tally->all[i]))
            add_idle_waits(&self, idle, tally->all[i]);
        else
            json_array_append_new(locks, new_lock(&self, tally->all[i], &totals));
    }
    sort_by(locks, "total_wait_ns");
    sort_by(idle, "wait_ns");

    json_t *report = json_pack(
        "{si ss so si so s{so so} s{si si s[]} so s{so si so} so so}", "format_version",
        FORMAT_VERSION, "spinpark", SPINPARK_VERSION, "program", new_text(from->program), "pid",
        from->process, "elapsed_ns", new_number(tally->elapsed), "sampled", "samples",
        new_number(tally->samples), "idle", idle, "processes", "followed", 1, "not_followed", 0,
        "not_followed_programs", "totals", new_counts(totals), "dropped", "waits",
        new_number(tally->dropped_waits), "names", 0, "stacks", new_number(self.dropped_stacks),
        "locks", locks, "deadlocks", new_deadlocks(from));
    if (!report)
        fail("out of memory");
    if (runners_were_missed())
        json_object_set_new(json_object_get(report, "sampled"), "missed_running", json_true());
    return report;
}
