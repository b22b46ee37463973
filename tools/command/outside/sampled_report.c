#include "sampled_report.h"

#include "../common.h"
#include "naming.h"

/* The report must stay small enough to open, and a frame takes some hundred bytes of it. */
#define FRAMES_PER_REPORT 100000

struct reporter {
    struct target *target;
    const char *program;
    pid_t process;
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

static json_t *new_stacks(struct reporter *self, const struct stack_tallies *stacks)
{
    json_t *list = json_array();

    for (size_t i = 0; i < stacks->count; i++) {
        const struct stack_tally *stack = stacks->all[i];
        const bool has_room = self->frames < FRAMES_PER_REPORT;
        json_t *frames = name_frames(self->target, stack->frames, has_room ? stack->depth : 0);

        self->frames += json_array_size(frames);
        self->dropped_stacks += !has_room;
        json_array_append_new(list,
                              json_pack("{so so so}", "wait_ns", new_number(stack->time), "samples",
                                        new_number(stack->samples), "stack", frames));
    }
    sort_by(list, "wait_ns");
    return list;
}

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
                             "count", 1, "program", new_text(self->program), "pids", self->process,
                             "samples", new_number(samples));
    json_object_update(lock, wait->place);
    json_object_update_new(lock, new_counts(counts));

    /* Samples tell how much was waited, but not how long one wait took. */
    json_object_update_new(lock, json_pack("{sf si si si si s[] s[] s[] s[]}", "spin_success", 0.0,
                                           "budget_ns", 0, "p50_ns", 0, "p90_ns", 0, "p99_ns", 0,
                                           "histogram", "sites", "initialised_at", "wrappers"));
    json_object_set_new(lock, "holders", new_stacks(self, &wait->stacks[ROLE_HOLDER]));
    json_object_set_new(lock, "waiters", new_stacks(self, waiters));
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

json_t *report_tally(const struct tally *tally, struct target *target, const char *program,
                     pid_t process, uint64_t elapsed)
{
    struct reporter self = {target, program, process, 0, tally->dropped_stacks};
    struct counts totals = {0};
    json_t *locks = json_array();
    json_t *idle = json_array();

    for (size_t i = 0; i < tally->count; i++) {
        if (tally->all[i]->is_idle)
            add_idle_waits(&self, idle, tally->all[i]);
        else
            json_array_append_new(locks, new_lock(&self, tally->all[i], &totals));
    }
    sort_by(locks, "total_wait_ns");
    sort_by(idle, "wait_ns");

    json_t *report = json_pack(
        "{si ss so si so s{so so} s{si si s[]} so s{so si so} so}", "format_version",
        FORMAT_VERSION, "spinpark", SPINPARK_VERSION, "program", new_text(program), "pid", process,
        "elapsed_ns", new_number(elapsed), "sampled", "samples", new_number(tally->samples), "idle",
        idle, "processes", "followed", 1, "not_followed", 0, "not_followed_programs", "totals",
        new_counts(totals), "dropped", "waits", new_number(tally->dropped_waits), "names", 0,
        "stacks", new_number(self.dropped_stacks), "locks", locks);
    if (!report)
        fail("out of memory");
    return report;
}
