#include "describe.h"

#include "../common.h"
#include "../outside/members.h"
#include "../outside/naming.h"
#include "../render/fields.h"

#include <stdlib.h>
#include <sys/syscall.h>

#define WHY_VERSION   1
#define NAMED_MEMBERS 20

static json_t *new_verdict(enum verdict verdict)
{
    static const char *const names[] = {"deadlock", "abandoned", "blocked",
                                        "running",  "unknown",   "none"};
    return json_string(names[verdict]);
}

/* Frees the text, which may be NULL. */
static json_t *text_from(char *text)
{
    json_t *value = new_text(text ? text : "");
    free(text);
    return value;
}

static json_t *new_ids(struct thread *const *threads, size_t count)
{
    json_t *ids = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(ids, json_integer(threads[i]->id));
    return ids;
}

static json_t *new_finding(const struct finding *finding)
{
    return json_pack("{so so sb so}", "verdict", new_verdict(finding->verdict), "threads",
                     new_ids(finding->path.waiters, finding->path.count), "cycle",
                     finding->is_cycle, "held_up", new_number(finding->held_up));
}

/* Members are looked up only for the first few, since each takes a search. */
static json_t *new_name(const struct lock *lock)
{
    const struct thread *waiter = lock->waiters[0];

    if (waiter->wait.name)
        return json_string(waiter->wait.name);
    if (lock->number >= NAMED_MEMBERS || kind_of(lock) == AWAITS_FUTEX ||
        kind_of(lock) == AWAITS_FUTEX_LOCK)
        return json_null();
    return text_from(name_member(&waiter->process->target, waiter->wait.address, &waiter->trace));
}

static json_t *new_lock(const struct lock *lock)
{
    static const char *const states[] = {"unrecorded",  "alive",      "exited",
                                         "before fork", "not dumped", "out of sight"};
    const struct thread *waiter = lock->waiters[0];
    const pid_t holder = lock->holder ? lock->holder->id : lock->holding.holder;
    json_t *object = name_object(&waiter->process->target, waiter->wait.address);

    json_object_update_new(
        object, json_pack("{so si ss ss? sb so ss so so}", "name", new_name(lock), "pid",
                          waiter->process->id, "kind", awaited_name(kind_of(lock)), "variety",
                          lock->holding.variety, "shared", lock->is_shared, "holder",
                          lock->holder_state == HOLDER_UNRECORDED || !holder ? json_null()
                                                                             : json_integer(holder),
                          "holder_state", states[lock->holder_state], "readers",
                          new_number(lock->holding.readers), "waiters",
                          new_ids(lock->waiters, lock->waiter_count)));
    return object;
}

/* ---- Threads ---- */

struct stacks {
    json_t *list;
    json_t *numbers; /* by key_of_trace() */
};

static json_t *number_of_stack(struct stacks stacks, const struct thread *thread)
{
    const struct trace *trace = &thread->trace;
    char *key = key_of_trace((uint64_t)thread->process->id, trace);

    if (!json_object_get(stacks.numbers, key)) {
        json_object_set_new(stacks.numbers, key, new_number(json_array_size(stacks.list)));
        json_array_append_new(stacks.list,
                              name_frames(&thread->process->target, trace->frames, trace->depth));
    }

    json_t *number = json_incref(json_object_get(stacks.numbers, key));
    free(key);
    return number;
}

static json_t *new_call(const struct thread *thread)
{
    const int64_t number = thread->call.number;
    const char *function = number == SYS_restart_syscall && thread->trace.depth
                               ? function_at(&thread->process->target, thread->trace.frames[0])
                               : "";

    if (number == CALL_RUNNING || number == CALL_UNKNOWN ||
        (number == CALL_NONE && thread->is_stopped))
        return json_null();
    /* The kernel forgets the name of a timed call that it has resumed after a stop. */
    return text_from(*function ? formatted("%.*s", (int)strcspn(function, "@"), function)
                               : call_name(number));
}

/* To search the kernel's tables of sockets takes time, so that is done only where it matters. */
static json_t *new_object(const struct survey *survey, const struct thread *thread, bool matters)
{
    const int descriptor = call_descriptor(&thread->call);
    char *text = descriptor >= 0 && !survey->core_path
                     ? describe_descriptor(thread->id, descriptor, matters)
                     : NULL;

    return text ? text_from(text) : new_text(thread->object ? thread->object : "");
}

static json_t *new_thread(const struct survey *survey, const struct thread *thread, bool matters,
                          struct stacks stacks)
{
    const enum awaited_kind kind = thread->wait.kind;
    const char *state = thread->call.number == CALL_RUNNING ? "running" : "blocked";

    return json_pack("{si si si so ss so so ss? so sb so}", "id", thread->id, "inner_id",
                     thread->inner_id, "pid", thread->process->id, "name", new_text(thread->name),
                     "state", thread->is_stopped ? "stopped" : state, "call", new_call(thread),
                     "file", new_object(survey, thread, matters), "waits_for",
                     kind == AWAITS_NOTHING ? NULL : awaited_name(kind), "lock",
                     thread->awaited ? new_number(thread->awaited->number) : json_null(),
                     "has_timeout", thread->wait.has_deadline, "stack",
                     number_of_stack(stacks, thread));
}

struct listing {
    const struct survey *survey;
    json_t *threads;
    json_t *listed; /* by id */
    struct stacks stacks;
};

static void list_thread(struct listing *self, const struct thread *thread, bool matters)
{
    char key[16];

    (void)snprintf(key, sizeof key, "%d", thread ? (int)thread->id : 0);
    if (!thread || json_object_get(self->listed, key))
        return;
    json_object_set_new(self->listed, key, json_true());
    json_array_append_new(self->threads, new_thread(self->survey, thread, matters, self->stacks));
}

/* In the order in which a reader asks: the culprits, other holders, the waiters and the rest. */
static void list_threads(struct listing *self, struct locks locks, struct findings findings)
{
    for (size_t i = 0; i < findings.count; i++) {
        const struct claim *path = &findings.all[i]->path;
        list_thread(self, path->waiters[path->count - 1]->awaited->holder, true);
        for (size_t j = 0; j < path->count; j++)
            list_thread(self, path->waiters[j], true);
    }
    for (size_t i = 0; i < locks.count && locks.all[i]->finding; i++)
        list_thread(self, locks.all[i]->holder, true);
    for (size_t i = 0; i < locks.count && locks.all[i]->finding; i++)
        for (size_t j = 0; j < locks.all[i]->waiter_count; j++)
            list_thread(self, locks.all[i]->waiters[j], false);
    for (size_t i = 0; i < self->survey->thread_count; i++)
        list_thread(self, self->survey->threads[i], false);
}

/* ---- The whole ---- */

/* A file is known to be missing only once its names have been asked for. */
static json_t *new_notes(const struct survey *survey)
{
    json_t *notes = json_array();

    for (size_t i = 0; i < survey->note_count; i++)
        json_array_append_new(notes, new_text(survey->notes[i]));
    for (size_t i = 0; i < survey->process_count; i++) {
        const struct images *images = &survey->processes[i]->target.images;
        for (size_t j = 0; j < images->count; j++)
            if (images->all[j]->lacks_file)
                json_array_append_new(
                    notes,
                    text_from(formatted(
                        "%s is gone or has changed, so names and frames are missing%s",
                        images->all[j]->path,
                        survey->core_path ? ". Put the original beside the core file" : "")));
    }
    return notes;
}

json_t *describe_hang(const struct survey *survey, struct locks locks, struct findings findings)
{
    const struct process *process = survey->processes[0];
    struct listing listing = {survey, json_array(), json_object(), {json_array(), json_object()}};
    json_t *finding_list = json_array();
    json_t *lock_list = json_array();

    for (size_t i = 0; i < findings.count; i++)
        json_array_append_new(finding_list, new_finding(findings.all[i]));
    for (size_t i = 0; i < locks.count; i++)
        json_array_append_new(lock_list, new_lock(locks.all[i]));
    list_threads(&listing, locks, findings);
    json_decref(listing.listed);
    json_decref(listing.stacks.numbers);

    json_t *hang =
        json_pack("{si so si so so so so so so so}", "why_version", WHY_VERSION, "verdict",
                  new_verdict(findings.count ? findings.all[0]->verdict : VERDICT_NONE), "pid",
                  process->id, "program", new_text(process->program), "core",
                  new_text(survey->core_path ? survey->core_path : ""), "findings", finding_list,
                  "locks", lock_list, "threads", listing.threads, "stacks", listing.stacks.list,
                  "notes", new_notes(survey));
    if (!hang)
        fail("out of memory");
    return hang;
}
