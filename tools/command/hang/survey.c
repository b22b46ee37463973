#include "survey.h"

#include "../common.h"
#include "../outside/attach.h"
#include "../outside/capture.h"
#include "../outside/core.h"
#include "../outside/runners.h"
#include "../outside/runtimes.h"
#include "../outside/tasks.h"
#include "../render/sampled.h"
#include "base/arithmetic.h"
#include "os/os.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread shows its registers only once it has a CPU. On a crowded machine, some are given up. */
#define TIME_FOR_REGISTERS  SECOND
#define TIME_FOR_ONE_THREAD (400 * MILLISECOND)

#define LOOKS_AT_SLEEPER  3
#define LOOKS_AT_RUNNER   20
#define MOST_CHILDREN     5
#define MOST_LONE_RUNNERS 4

#define TIME_BETWEEN_LOOKS (100 * MICROSECOND)

static void add_note(struct survey *survey, char *note)
{
    APPEND(survey->notes, survey->note_count, note);
}

/* ---- The list of threads ---- */

static int by_inner_id(const void *first, const void *second)
{
    const struct thread *a = first;
    const struct thread *b = second;
    return a->process != b->process ? a->process->id - b->process->id : a->inner_id - b->inner_id;
}

struct thread *known_thread(const struct survey *survey, const struct process *process,
                            pid_t inner_id)
{
    const struct thread key = {.process = (struct process *)process, .inner_id = inner_id};
    struct thread *const *found = tfind(&key, &survey->threads_by_inner_id, by_inner_id);
    return found ? *found : NULL;
}

static struct thread *add_thread(struct survey *survey, struct process *process, pid_t id,
                                 pid_t inner_id)
{
    struct thread *thread = allocate(1, sizeof *thread);

    *thread = (struct thread){.id = id, .inner_id = inner_id, .process = process};
    thread->call.number = CALL_RUNNING;
    APPEND(survey->threads, survey->thread_count, thread);
    if (!tsearch(thread, &survey->threads_by_inner_id, by_inner_id))
        fail("out of memory");
    return thread;
}

/* ---- One thread ---- */

static const char *object_of(const struct thread *thread)
{
    const struct space *space = &thread->process->target.space;
    const int descriptor = call_descriptor(&thread->call);
    char path[PATH_MAX] = "";

    if (call_path(&thread->call))
        (void)read_some(space, call_path(&thread->call), path, sizeof path - 1);
    if (*path)
        return formatted("%s", path);
    return descriptor >= 0 ? formatted("descriptor %d", descriptor) : NULL;
}

static void interpret(struct thread *thread, const struct capture *capture)
{
    struct target *target = &thread->process->target;

    thread->call = capture->call;
    unwind(target, capture, &thread->trace);
    thread->wait = recognise_wait(target, capture, &thread->trace);
    thread->object = object_of(thread);
    drop_frames_of_spinpark(&thread->trace, &thread->wait);
}

static void look_without_stopping(struct thread *thread)
{
    static struct capture capture;
    struct system_call call;

    thread->wants_registers = true;
    for (int look = 0; look < LOOKS_AT_SLEEPER; look++) {
        if (!read_task_call(thread->id, &call) || call.number == CALL_RUNNING)
            return;
        if (capture_sleeper(&capture, &thread->process->target.space, thread->id, &call)) {
            interpret(thread, &capture);
            thread->wants_registers =
                call_survives_stop(call.number) &&
                (thread->trace.needs_registers || may_be_doomed(&call) || call.number == CALL_NONE);
            return;
        }
    }
}

/* A thread that runs and sleeps by turns can slip away from each way of looking, for a while. */
static void look_for_registers(struct survey *survey, struct thread *thread)
{
    static struct capture capture;
    const struct space *space = &thread->process->target.space;
    const uint64_t until = min_u64(survey->last_look_at, spk_os_now() + TIME_FOR_ONE_THREAD);
    struct system_call call;

    for (int look = 0; look < LOOKS_AT_RUNNER && thread->wants_registers; look++) {
        const uint64_t now = spk_os_now();
        if (now >= until || !read_task_call(thread->id, &call))
            return;

        const uint64_t patience = until - now;
        if (call.number == CALL_RUNNING
                ? capture_runner(&capture, space, thread->id, NULL, patience)
                : call_survives_stop(call.number) &&
                      capture_stopped(&capture, space, thread->id, patience)) {
            interpret(thread, &capture);
            thread->wants_registers = false;
        } else {
            look_without_stopping(thread);
        }
    }
}

/* One that was caught in a signal handler may spend the rest of its time waiting for a lock. */
static void look_again_at_runner(const struct survey *survey, struct thread *thread)
{
    for (; thread->looks_as_runner < LOOKS_AT_RUNNER && thread->call.number == CALL_RUNNING &&
           !is_lock(thread->wait.kind) && spk_os_now() < survey->last_look_at;
         thread->looks_as_runner++) {
        struct thread again = *thread;

        look_without_stopping(&again);
        if (is_lock(again.wait.kind))
            *thread = again;
        else
            spk_os_sleep(TIME_BETWEEN_LOOKS);
    }
}

/* ---- Living processes ---- */

/* Returns NULL, or why it cannot be read. */
static char *add_process(struct survey *survey, pid_t id)
{
    struct process *process = allocate(1, sizeof *process);
    char *refusal = attach(&process->target, id);
    struct task_status status = {.inner_id = id};

    (void)read_task_status(id, &status);
    process->id = id;
    process->inner_id = status.inner_id;
    process->program = refusal ? "" : program_of(&process->target);
    process->is_forked = is_forked_without_exec(id);
    process->is_readable = !refusal;
    APPEND(survey->processes, survey->process_count, process);
    return refusal;
}

static struct process *process_of(struct survey *survey, pid_t id)
{
    for (size_t i = 0; i < survey->process_count; i++)
        if (survey->processes[i]->id == id)
            return survey->processes[i];

    char *refusal = add_process(survey, id);
    if (refusal)
        add_note(survey, formatted("cannot look into process %d: %s", (int)id, refusal));
    free(refusal);
    return survey->processes[survey->process_count - 1];
}

static struct thread *glance_at(struct survey *survey, pid_t id)
{
    struct task_status status;

    if (!read_task_status(id, &status) || has_exited(&status))
        return NULL;

    struct process *process = process_of(survey, status.process);
    struct thread *thread = known_thread(survey, process, status.inner_id);
    if (thread)
        return thread;
    thread = add_thread(survey, process, id, status.inner_id);
    memcpy(thread->name, status.name, sizeof thread->name);
    thread->is_stopped = status.state == 'T';
    if (process->is_readable)
        look_without_stopping(thread);
    else if (status.state != 'R')
        thread->call.number = CALL_UNKNOWN;
    return thread;
}

struct thread *survey_thread(struct survey *survey, pid_t id)
{
    struct thread *thread = glance_at(survey, id);

    if (thread)
        look_for_registers(survey, thread);
    return thread;
}

/* In case the time runs out, those whose wait is still unknown come first, and then the holders. */
static void look_for_missing_registers(struct survey *survey)
{
    const struct process *process = survey->processes[0];

    survey->last_look_at = spk_os_now() + TIME_FOR_REGISTERS;
    for (size_t i = 0; i < survey->thread_count; i++)
        if (may_be_doomed(&survey->threads[i]->call))
            look_for_registers(survey, survey->threads[i]);
    for (size_t i = 0; i < survey->thread_count; i++) {
        const pid_t id = read_holding(&process->target.space, &survey->threads[i]->wait).holder;
        struct thread *holder = known_thread(survey, process, id);
        if (holder) {
            look_for_registers(survey, holder);
            look_again_at_runner(survey, holder);
        }
    }
    for (size_t i = 0; i < survey->thread_count; i++)
        look_for_registers(survey, survey->threads[i]);
    survey->last_look_at =
        spk_os_now() + TIME_FOR_ONE_THREAD; /* for a holder that turns up later */

    /* No waiter leads to a thread that waits for itself. */
    for (size_t i = 0, runners = 0; i < survey->thread_count && runners < MOST_LONE_RUNNERS; i++) {
        runners += survey->threads[i]->call.number == CALL_RUNNING;
        look_again_at_runner(survey, survey->threads[i]);
    }
}

/* A watchdog often has the id of a shell, of timeout(1) or of `spinpark record`. */
static void note_children(struct survey *survey)
{
    const struct thread *first = survey->threads[0];
    pid_t *children = NULL;
    size_t count = 0;
    struct task_status status;

    if (first->wait.kind == AWAITS_NOTHING)
        add_children(first->id, &children, &count);
    for (size_t i = 0; i < count && i < MOST_CHILDREN; i++)
        if (children[i] != getpid() && read_task_status(children[i], &status) &&
            !has_exited(&status))
            add_note(survey, formatted("its child \"%s\" was not looked at; try `spinpark why %d`",
                                       status.name, (int)children[i]));
    free(children);
}

void note_missed_runners(struct survey *survey)
{
    for (size_t i = 0; runners_were_missed() && i < survey->thread_count; i++)
        if (survey->threads[i]->call.number == CALL_RUNNING) {
            add_note(survey, formatted("%s", RUNNERS_WERE_MISSED));
            return;
        }
}

struct survey survey_process(pid_t id)
{
    struct survey survey = {0};
    const char *refusal = add_process(&survey, id);
    size_t count = 0;
    pid_t *tasks = refusal ? NULL : list_tasks(id, &count);

    if (refusal)
        fail("cannot look into process %d: %s", (int)id, refusal);
    for (size_t i = 0; i < count; i++)
        (void)glance_at(&survey, tasks[i]);
    free(tasks);
    if (survey.thread_count == 0)
        fail("cannot look into process %d: it has exited", (int)id);
    look_for_missing_registers(&survey);
    note_children(&survey);
    return survey;
}

/* ---- Core files ---- */

/* A waiter that has got a lock through glibc is its holder a moment before its sign comes down. One
 * that is stuck sleeps, unless STUCK_ACTION has it abort. */
static bool may_have_won(struct target *target, const struct capture *capture,
                         const struct thread_wait *wait)
{
    struct trace whole;

    if (!wait->sign_address || is_futex_wait(&capture->call))
        return false;

    const struct holding holding = read_holding(&target->space, wait);
    if (wait->kind != AWAITS_RWLOCK && (!holding.variety || holding.is_plain_mutex))
        return false;
    unwind(target, capture, &whole); /* the thread's own trace has lost spinpark's frames */
    return !is_within(target, &whole, whole.depth, "abort");
}

struct survey survey_core(const char *path)
{
    static struct capture capture;
    struct survey survey = {.core_path = path};
    struct process *process = allocate(1, sizeof *process);
    const struct core core = open_core(&process->target, path);

    process->id = process->inner_id = core.process;
    process->program = *core.program ? core.program : formatted("%s", core.name);
    process->is_forked = core.is_forked;
    process->is_readable = true;
    APPEND(survey.processes, survey.process_count, process);
    for (const struct core_thread *at = core.threads; at < core.threads + core.thread_count; at++) {
        if (known_thread(&survey, process, at->id))
            fail("%s is corrupt: it has thread %d twice", path, (int)at->id);
        set_registers(&capture, &at->registers);
        copy_stack(&capture, &process->target.space);

        struct thread *thread = add_thread(&survey, process, at->id, at->id);
        interpret(thread, &capture);
        thread->wait.is_handed_over |= may_have_won(&process->target, &capture, &thread->wait);
    }
    free(core.threads);
    return survey;
}
