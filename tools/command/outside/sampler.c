#include "sampler.h"

#include "../common.h"
#include "attach.h"
#include "capture.h"
#include "lock_calls.h"
#include "os/os.h"
#include "sampled_report.h"
#include "tasks.h"

#include <stdlib.h>
#include <time.h>

/* Sampling takes at most a fortieth of a CPU, so many threads mean fewer samples. */
#define PAUSE_FOR_COST 40
#define SHORTEST_PAUSE (10 * MILLISECOND)

/* A sample that comes later than this follows a stop of the command, and that time is left out. */
#define LATEST_SAMPLE SECOND

#define READ_MAPPINGS_EVERY SECOND
#define PATIENCE_FOR_STOP   (100 * MILLISECOND)
#define CAPTURES_OF_HOLDER  3 /* of one lock in one sample */

#define AWAIT_HOLDER_FOR      (2 * MILLISECOND)
#define LOOK_FOR_HOLDER_EVERY (200 * MICROSECOND)

struct sampler {
    pid_t process;
    char *program;
    struct target *target;
    struct watch_list threads;
    struct tally tally;
    uint64_t sampled_at;
    uint64_t due;
    uint64_t mappings_read_at;
    uint64_t cost; /* the CPU time of a sample, smoothed */
    struct capture capture;
};

/* ---- The process ---- */

/* Returns NULL, or why not. */
static char *attach_anew(struct sampler *self)
{
    struct target *target = allocate(1, sizeof *target);
    char *refusal = attach(target, self->process);

    if (refusal) {
        close_target(target);
        free(target);
        return refusal;
    }
    if (self->target)
        close_target(self->target);
    free(self->target);
    free(self->program);
    self->target = target;
    self->program = program_of(target);
    restart_sampler(self);
    return NULL;
}

static void update_mappings(struct sampler *self, uint64_t now)
{
    struct target *target = self->target;
    const pid_t task = living_task(self->process);

    target->space.task = task ? task : target->space.task;
    if (task && read_mappings(&target->space))
        prepare_target(target);
    self->mappings_read_at = now;
}

/* Libraries come and go. If the process has started another program, the samples start afresh. */
static bool keep_up_with_process(struct sampler *self, uint64_t now)
{
    struct target *target = self->target;
    char byte;

    if (!target->images.count ||
        !read_memory(&target->space, target->images.all[0]->start, &byte, 1)) {
        char *refusal = attach_anew(self);
        free(refusal);
        return !refusal;
    }
    if (now - self->mappings_read_at >= READ_MAPPINGS_EVERY)
        update_mappings(self, now);
    return true;
}

/* ---- Stacks ---- */

/* Code that keeps a frame pointer takes one stop for each place at which a thread sleeps. */
static void unwind_capture(struct sampler *self, pid_t thread, struct trace *trace)
{
    static struct capture stopped;
    const struct system_call *call = &self->capture.call;
    struct system_call now;

    unwind(self->target, &self->capture, trace);
    if (!trace->needs_registers || !call_survives_stop(call->number) ||
        !read_task_call(thread, &now) || memcmp(&now, call, sizeof now) != 0 ||
        !capture_stopped(&stopped, &self->target->space, thread, PATIENCE_FOR_STOP) ||
        stopped.call.stack_pointer != call->stack_pointer ||
        stopped.call.program_counter != call->program_counter)
        return;
    learn_frame_pointer(self->target, &stopped);
    unwind(self->target, &self->capture, trace);
}

/* ---- Holders ---- */

/* The stack counts only if the thread held the lock while it was copied. */
static bool capture_holder(struct sampler *self, const struct thread_wait *wait,
                           const struct watched *holder)
{
    const struct space *space = &self->target->space;
    struct holder_record record = locate_holder(wait);
    const struct glimpse glimpse = {record.address, &record.as, record.size};
    struct system_call call;

    if (!read_task_call(holder->id, &call))
        return false;
    if (call.number != CALL_RUNNING)
        return capture_sleeper(&self->capture, space, holder->id, &call) &&
               read_holding(space, wait).holder == holder->inner_id;
    return capture_runner(&self->capture, space, holder->id, &glimpse, PATIENCE_FOR_STOP) &&
           decode_holder(space, wait, &record).holder == holder->inner_id;
}

static void note_holder(struct sampler *self, struct wait_tally *lock, pid_t thread)
{
    struct holder_sighting *seen = &lock->holder;
    struct trace trace;

    unwind_capture(self, thread, &trace);
    if (!lock->whole_holder)
        lock->whole_holder = allocate(1, sizeof *lock->whole_holder);
    *lock->whole_holder = without_libc(self->target, &trace);

    const uint64_t lock_call = cut_to_lock_call(self->target, &trace);
    seen->stack = tally_of_stack(&self->tally, self->target, &lock->stacks[ROLE_HOLDER], &trace);
    seen->stack->lock_call = seen->stack->depth ? lock_call : 0;
    seen->thread = thread;
    seen->call = self->capture.call.number;
    seen->is_open = false;
}

/* Leaves the sighting open if the lock is free, or changes hands meanwhile. */
static void look_for_holder(struct sampler *self, const struct watched *waiter)
{
    struct wait_tally *lock = waiter->awaited;
    struct holder_sighting *seen = &lock->holder;

    if (seen->sample != self->tally.samples)
        *seen = (struct holder_sighting){.sample = self->tally.samples,
                                         .is_open = locate_holder(&waiter->wait).size > 0};
    while (seen->is_open) {
        const struct holding holding = read_holding(&self->target->space, &waiter->wait);
        const struct watched *holder = watched_by_inner_id(self->threads, holding.holder);

        if (!holding.holder && !holding.readers)
            return;
        seen->is_open = holder && ++seen->captures < CAPTURES_OF_HOLDER;
        if (holder && capture_holder(self, &waiter->wait, holder))
            note_holder(self, lock, holder->id);
    }
}

/*
 * A lock is free while the one waiter that was woken waits for a CPU, and the others sleep on. As
 * in a recording, that time goes to the next holder.
 */
static void await_holders(struct sampler *self)
{
    const uint64_t end = spk_os_now() + AWAIT_HOLDER_FOR;

    for (uint64_t round = 1;; round++) {
        bool is_open = false;

        for (size_t i = 0; i < self->threads.count; i++) {
            const struct watched *thread = &self->threads.all[i];

            if (!is_held_up(thread) || thread->awaited->holder.round == round)
                continue;
            look_for_holder(self, thread);
            thread->awaited->holder.round = round;
            is_open |= thread->awaited->holder.is_open;
        }
        if (!is_open || spk_os_now() >= end)
            return;
        spk_os_sleep(LOOK_FOR_HOLDER_EVERY);
    }
}

static void blame_holder(struct sampler *self, struct watched *waiter, uint64_t time)
{
    struct wait_tally *lock = waiter->awaited;

    charge(lock->holder.stack
               ? lock->holder.stack
               : tally_of_stack(&self->tally, self->target, &lock->stacks[ROLE_HOLDER], NULL),
           time);
    if (waiter->holder != lock->holder.thread || waiter->first_seen_at == self->sampled_at)
        waiter->behind_holder_since = self->sampled_at;
    waiter->holder = lock->holder.thread;
}

/* ---- Waiters ---- */

/* A short wait is over before its stack is copied, but an earlier one can tell what it was for. */
static void recall_wait(struct sampler *self, struct watched *thread)
{
    for (size_t i = 0; i < self->threads.count; i++) {
        const struct watched *other = &self->threads.all[i];

        if (other->awaited && !other->wait.sign_address &&
            other->known.arguments[0] == thread->call.arguments[0]) {
            thread->wait = other->wait;
            thread->awaited = other->awaited;
            thread->stack = tally_of_stack(&self->tally, self->target,
                                           &thread->awaited->stacks[ROLE_WAITER], NULL);
            return;
        }
    }
    thread->awaited = NULL;
}

static void recognise(struct sampler *self, struct watched *thread)
{
    struct trace trace;

    if (!capture_sleeper(&self->capture, &self->target->space, thread->id, &thread->call)) {
        recall_wait(self, thread);
        return;
    }
    /* A lock is named when it is first seen, and may be in a library that has just come. */
    if (self->mappings_read_at < self->sampled_at &&
        !mapping_at(&self->target->space, thread->call.arguments[0]))
        update_mappings(self, self->sampled_at);
    unwind_capture(self, thread->id, &trace);
    thread->wait = recognise_wait(self->target, &self->capture, &trace);
    if (needs_registers_for_mutex(self->target, &self->capture, &trace, &thread->wait) &&
        capture_stopped(&self->capture, &self->target->space, thread->id, PATIENCE_FOR_STOP))
        thread->wait = recognise_wait(self->target, &self->capture, &trace);
    thread->awaited = tally_of_wait(&self->tally, self->target, &thread->wait, &trace);
    drop_frames_of_spinpark(&trace, &thread->wait);
    if (thread->awaited)
        thread->stack = tally_of_stack(&self->tally, self->target,
                                       &thread->awaited->stacks[ROLE_WAITER], &trace);
    else
        self->tally.dropped_waits++;
}

/* Returns whether the wait has begun since the last sample. */
static bool follow_wait(struct sampler *self, struct watched *thread)
{
    const bool is_alike = is_same_futex_wait(&thread->call, &thread->known);
    const uint64_t signed_at = is_alike ? thread->wait.sign.began : 0;
    const uint64_t switches = thread->switches;
    struct task_status status;

    /* Most threads idle in one place, and cost no more than this. */
    if (is_alike && thread->awaited && thread->awaited->is_idle && thread->stack->depth)
        return false;

    /* A wait that is surely new may be short, so its stack comes before anything else. */
    const bool is_unknown =
        !is_alike || !thread->awaited || thread->seen_in + 1 < self->tally.samples;
    if (is_unknown)
        recognise(self, thread);
    thread->switches = read_task_status(thread->id, &status) ? status.switches : 0;

    const bool has_run = !is_alike || thread->switches != switches;
    if (has_run && !is_unknown)
        recognise(self, thread);
    thread->known = thread->call;

    /* spinpark's waiters wake now and then within one wait. */
    return has_run && (!signed_at || signed_at != thread->wait.sign.began);
}

static void sample_waiter(struct sampler *self, struct watched *thread, uint64_t time)
{
    const bool is_in_tally = thread->awaited != NULL;
    const bool is_new = follow_wait(self, thread);
    struct wait_tally *awaited = thread->awaited;

    thread->seen_in = self->tally.samples;
    thread->first_seen_at = is_new ? self->sampled_at : thread->first_seen_at;
    if (!awaited)
        return;
    awaited->waits += is_new || !is_in_tally;
    awaited->longest = max_u64(awaited->longest, self->sampled_at - thread->first_seen_at);
    awaited->has_several_waiters |= awaited->last_waiter && awaited->last_waiter != thread->id;
    awaited->last_waiter = thread->id;
    charge(thread->stack, time);
}

/*
 * Behind long holds a waiter keeps, and the holder is what may be missed. Behind short ones it is
 * the other way round.
 */
static bool was_behind_long_hold(const struct watched *thread)
{
    return thread->awaited && thread->awaited->holder.thread;
}

/* Who waits is settled before any holder is stopped, since that makes more threads wait. */
static void sample_waiters(struct sampler *self, uint64_t time)
{
    struct watched *const end = self->threads.all + self->threads.count;

    for (struct watched *thread = self->threads.all; thread < end; thread++) {
        if (!read_task_call(thread->id, &thread->call))
            thread->call.number = CALL_RUNNING;
        if (is_futex_wait(&thread->call) && !was_behind_long_hold(thread))
            sample_waiter(self, thread, time);
    }
    for (struct watched *thread = self->threads.all; thread < end; thread++) {
        if (is_futex_wait(&thread->call) && thread->seen_in != self->tally.samples)
            sample_waiter(self, thread, time);
        if (is_held_up(thread))
            look_for_holder(self, thread);
    }
}

/* ---- Samples ---- */

static uint64_t own_cpu_time(void)
{
    struct timespec time = {0};

    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* The pause varies, so that samples do not keep step with a program's own rhythm. */
static void plan_next_sample(struct sampler *self)
{
    const uint64_t pause = max_u64(self->cost * PAUSE_FOR_COST, SHORTEST_PAUSE);
    const uint64_t now = spk_os_now();

    self->due = now + jittered(pause, now);
}

/* Returns the time that the sample stands for. */
static uint64_t move_clock(struct sampler *self)
{
    const uint64_t now = spk_os_now();
    const uint64_t time = (now > self->due + LATEST_SAMPLE ? self->due : now) - self->sampled_at;

    self->sampled_at = now;
    self->tally.elapsed += time;
    return time;
}

bool take_sample(struct sampler *self)
{
    const uint64_t cpu_time = own_cpu_time();

    if (!keep_up_with_process(self, spk_os_now()))
        return false;
    update_watch_list(&self->threads, self->process);

    const uint64_t time = move_clock(self);
    self->tally.samples++;
    sample_waiters(self, time);
    await_holders(self);
    for (size_t i = 0; i < self->threads.count; i++)
        if (is_held_up(&self->threads.all[i]))
            blame_holder(self, &self->threads.all[i], time);

    /* The first reading of a library's symbols is dear, and must not put off the next samples. */
    const uint64_t cost = min_u64(own_cpu_time() - cpu_time, 8 * self->cost);
    self->cost += cost / 8 - self->cost / 8;
    plan_next_sample(self);
    return true;
}

struct sampler *new_sampler(pid_t process)
{
    struct sampler *self = allocate(1, sizeof *self);

    self->process = process;
    self->cost = SHORTEST_PAUSE / PAUSE_FOR_COST;

    const char *refusal = attach_anew(self);
    if (refusal)
        fail("cannot look into process %d: %s", (int)process, refusal);
    return self;
}

void restart_sampler(struct sampler *self)
{
    clear_tally(&self->tally);
    for (size_t i = 0; i < self->threads.count; i++) {
        self->threads.all[i].awaited = NULL;
        self->threads.all[i].seen_in = 0;
    }
    self->sampled_at = spk_os_now();
    plan_next_sample(self);
}

uint64_t next_sample_at(const struct sampler *self)
{
    return self->due;
}

json_t *report_samples(struct sampler *self)
{
    return report_sampling(&(struct sampling){&self->tally, self->threads, self->target,
                                              self->program, self->process, self->sampled_at});
}
