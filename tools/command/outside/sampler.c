#include "sampler.h"

#include "../common.h"
#include "attach.h"
#include "capture.h"
#include "os/os.h"
#include "sampled_report.h"
#include "tasks.h"

#include <stdlib.h>
#include <time.h>

/* Sampling takes a fortieth of one CPU at most, so a process with many threads gets fewer samples.
 */
#define PAUSE_FOR_COST 40
#define SHORTEST_PAUSE (10 * MILLISECOND)

#define READ_MAPPINGS_EVERY SECOND
#define PATIENCE_FOR_STOP   (100 * MILLISECOND)
#define LOOKS_FOR_HOLDER    3

/* A thread, and the wait in which it was last seen. */
struct watched {
    pid_t id; /* first, as the key */
    pid_t inner_id;
    struct system_call call;  /* in this sample */
    struct system_call known; /* the call that the rest is about */
    uint64_t switches;
    uint64_t first_seen_at;
    struct thread_wait wait;
    struct wait_tally *awaited; /* NULL if there is no such wait */
    struct stack_tally *stack;
};

struct sampler {
    pid_t process;
    char *program;
    struct target *target;
    struct watched *threads; /* by id */
    size_t thread_count;
    struct tally tally;
    uint64_t began;
    uint64_t sampled_at;
    uint64_t due;
    uint64_t mappings_read_at;
    uint64_t cost; /* the CPU time of a sample, smoothed */
    struct capture capture;
};

/* ---- The process and its threads ---- */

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
    if (now - self->mappings_read_at >= READ_MAPPINGS_EVERY && read_mappings(&target->space)) {
        prepare_target(target);
        self->mappings_read_at = now;
    }
    return true;
}

static int by_id(const void *first, const void *second)
{
    return *(const pid_t *)first - *(const pid_t *)second;
}

static void list_threads(struct sampler *self)
{
    size_t count = 0;
    pid_t *ids = list_tasks(self->process, &count);
    struct watched *threads = allocate(count, sizeof *threads);

    if (ids)
        qsort(ids, count, sizeof *ids, by_id);
    for (size_t i = 0; ids && i < count; i++) {
        const struct watched *old =
            self->threads ? bsearch(&ids[i], self->threads, self->thread_count, sizeof *old, by_id)
                          : NULL;
        struct task_status status;

        if (old)
            threads[i] = *old;
        else
            threads[i] = (struct watched){
                .id = ids[i], .inner_id = read_task_status(ids[i], &status) ? status.inner_id : 0};
    }
    free(ids);
    free(self->threads);
    self->threads = threads;
    self->thread_count = count;
}

/* ---- Holders ---- */

/* The stack counts only if the thread held the lock while it was copied. */
static bool capture_holder(struct sampler *self, const struct thread_wait *wait)
{
    const struct space *space = &self->target->space;
    const pid_t holder = read_holding(space, wait).holder;
    struct holder_record record = locate_holder(wait);
    const struct glimpse glimpse = {record.address, &record.as, record.size};
    const struct watched *thread = self->threads;
    struct system_call call;

    while (thread < self->threads + self->thread_count && thread->inner_id != holder)
        thread++;
    if (!holder || thread == self->threads + self->thread_count ||
        !read_task_call(thread->id, &call))
        return false;
    if (call.number != CALL_RUNNING)
        return capture_sleeper(&self->capture, space, thread->id, &call) &&
               read_holding(space, wait).holder == holder;
    return capture_stopped(&self->capture, space, thread->id, &glimpse, PATIENCE_FOR_STOP) &&
           decode_holder(space, wait, &record).holder == holder;
}

static struct stack_tally *holder_of(struct sampler *self, const struct watched *waiter)
{
    struct wait_tally *lock = waiter->awaited;
    struct trace trace;
    bool is_seen = false;

    if (lock->held_in_sample == self->tally.samples)
        return lock->holder;
    for (int look = 0; look < LOOKS_FOR_HOLDER && !is_seen; look++)
        is_seen = capture_holder(self, &waiter->wait);
    if (is_seen)
        unwind(self->target, &self->capture, &trace);
    lock->held_in_sample = self->tally.samples;
    return lock->holder = tally_of_stack(&self->tally, self->target, &lock->stacks[ROLE_HOLDER],
                                         is_seen ? &trace : NULL);
}

/* ---- Waiters ---- */

/* A short wait is over before its stack is copied, but an earlier one can tell what it was for. */
static void recall_wait(struct sampler *self, struct watched *thread)
{
    for (const struct watched *other = self->threads; other < self->threads + self->thread_count;
         other++) {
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
    unwind(self->target, &self->capture, &trace);
    thread->wait = recognise_wait(self->target, &self->capture, &trace);
    thread->awaited = tally_of_wait(&self->tally, self->target, &thread->wait, &trace);
    drop_frames_of_spinpark(&trace, &thread->wait);
    if (thread->awaited)
        thread->stack = tally_of_stack(&self->tally, self->target,
                                       &thread->awaited->stacks[ROLE_WAITER], &trace);
    else
        self->tally.dropped_waits++;
}

static void charge(struct stack_tally *stack, uint64_t time)
{
    stack->time += time;
    stack->samples++;
}

static void sample_waiter(struct sampler *self, struct watched *thread, uint64_t time)
{
    const bool is_alike = thread->awaited && is_same_futex_wait(&thread->call, &thread->known);
    const uint64_t signed_at = is_alike ? thread->wait.sign.began : 0;
    struct task_status status = {0};

    /* Most threads idle in one place, and cost no more than this. */
    if (is_alike && thread->awaited->is_idle && thread->stack->depth) {
        charge(thread->stack, time);
        return;
    }

    bool is_new =
        !read_task_status(thread->id, &status) || !is_alike || status.switches != thread->switches;
    if (is_new)
        recognise(self, thread);
    thread->known = thread->call;
    thread->switches = status.switches;
    if (!thread->awaited)
        return;

    /* spinpark's waiters wake now and then within one wait. */
    is_new &= !signed_at || signed_at != thread->wait.sign.began;
    thread->awaited->waits += is_new;
    thread->first_seen_at = is_new ? self->sampled_at : thread->first_seen_at;
    thread->awaited->longest =
        max_u64(thread->awaited->longest, self->sampled_at - thread->first_seen_at);
    charge(thread->stack, time);
    if (!thread->awaited->is_idle)
        charge(holder_of(self, thread), time);
}

/* ---- Samples ---- */

static uint64_t own_cpu_time(void)
{
    struct timespec time = {0};

    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* The pause varies, so that samples do not keep step with a program's own rhythm. */
static void plan_next_sample(struct sampler *self)
{
    const uint64_t pause = max_u64(self->cost * PAUSE_FOR_COST, SHORTEST_PAUSE);
    const uint64_t now = spk_os_now();

    self->due = now + jittered(pause, now);
}

bool take_sample(struct sampler *self)
{
    const uint64_t cpu_time = own_cpu_time();

    if (!keep_up_with_process(self, spk_os_now()))
        return false;
    list_threads(self);

    /* Who waits is settled first, since stopping a holder makes more threads wait. */
    for (struct watched *thread = self->threads; thread < self->threads + self->thread_count;
         thread++)
        if (!read_task_call(thread->id, &thread->call))
            thread->call.number = CALL_RUNNING;

    const uint64_t now = spk_os_now();
    const uint64_t time = now - self->sampled_at;
    self->sampled_at = now;
    self->tally.samples++;
    for (size_t i = 0; i < self->thread_count; i++)
        if (is_futex_wait(&self->threads[i].call))
            sample_waiter(self, &self->threads[i], time);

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
    for (size_t i = 0; i < self->thread_count; i++)
        self->threads[i].awaited = NULL;
    self->began = self->sampled_at = spk_os_now();
    plan_next_sample(self);
}

uint64_t next_sample_at(const struct sampler *self)
{
    return self->due;
}

json_t *report_samples(struct sampler *self)
{
    return report_tally(&self->tally, self->target, self->program, self->process,
                        self->sampled_at - self->began);
}
