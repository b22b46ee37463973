#include "locks.h"

#include "../common.h"
#include "../outside/tasks.h"

#include <search.h>
#include <stdlib.h>

/* ---- Holders among living threads ---- */

/* The living thread of a process that has this id in its own namespace. */
static bool find_task(pid_t process, pid_t inner_id, pid_t *task)
{
    struct task_status status;
    size_t count = 0;
    bool found = false;

    if (!read_task_status(process, &status))
        return false;
    if (!status.is_contained) {
        *task = inner_id;
        return read_task_status(inner_id, &status) && status.process == process &&
               !has_exited(&status);
    }

    pid_t *tasks = list_tasks(process, &count);
    for (size_t i = 0; i < count && !found; i++) {
        *task = tasks[i];
        found =
            read_task_status(*task, &status) && status.inner_id == inner_id && !has_exited(&status);
    }
    free(tasks);
    return found;
}

enum answer {
    NO,
    YES,
    HIDDEN,
    ANSWERS
};

static enum answer maps_lock(pid_t task, struct lock_identity lock)
{
    struct space space = {.task = task, .memory = -1};
    enum answer answer = read_mappings(&space) || errno == ENOENT || errno == ESRCH ? NO : HIDDEN;

    for (size_t i = 0; i < space.mapping_count; i++) {
        const struct mapping *at = &space.mappings[i];
        if (at->may_be_shared && at->device == lock.device && at->inode == lock.inode &&
            lock.offset - at->offset < at->end - at->start)
            answer = YES;
    }
    close_space(&space);
    return answer;
}

/* A holder that has unmapped the lock may map it again and unlock it, unless the memory has no
 * name. */
static bool may_map_again(pid_t task, const struct thread *waiter)
{
    const struct mapping *mapping =
        mapping_at(&waiter->process->target.space, waiter->wait.address);

    return strcmp(mapping->path, "/dev/zero" DELETED) != 0 &&
           are_in_one_namespace(task, waiter->id);
}

/* The id is of the holder's own namespace, so a thread in each container may have it. */
static void find_holder_in_any_process(struct survey *survey, struct lock *lock)
{
    const pid_t id = lock->holding.holder;
    size_t count = 0;
    pid_t *processes = list_processes(&count);
    size_t answers[ANSWERS] = {[HIDDEN] = is_hidden_task(id)};
    pid_t found = 0;

    for (size_t i = 0; i < count; i++) {
        pid_t task = 0;
        if (!find_task(processes[i], id, &task))
            continue;

        const enum answer answer = maps_lock(task, lock->identity);
        answers[answer == NO && may_map_again(task, lock->waiters[0]) ? HIDDEN : answer]++;
        found = answer == YES ? task : found;
    }
    free(processes);
    if (answers[YES] == 1)
        lock->holder = survey_thread(survey, found);
    else if (answers[YES] || answers[HIDDEN])
        lock->holder_state = HOLDER_OUT_OF_SIGHT;
}

/* Ids rise until they wrap around, so a lower one than the process's own is older than that. */
static bool may_predate_fork(const struct survey *survey, const struct process *process, pid_t id)
{
    struct task_status status;

    return process->is_forked && id != process->inner_id &&
           (id < process->inner_id || (!survey->core_path && process->id == process->inner_id &&
                                       read_task_status(id, &status)));
}

static void find_holder(struct survey *survey, struct lock *lock)
{
    const struct thread *waiter = lock->waiters[0];
    const struct process *process = waiter->process;
    pid_t task = 0;

    lock->holding = read_holding(&process->target.space, &waiter->wait);
    if (lock->holding.is_unreadable && survey->core_path)
        lock->holder_state = HOLDER_NOT_DUMPED;
    if (!lock->holding.holder)
        return;

    lock->holder_state = HOLDER_EXITED;
    if (lock->is_shared && !survey->core_path)
        find_holder_in_any_process(survey, lock);
    else
        lock->holder = known_thread(survey, process, lock->holding.holder);

    /* It may have started since the threads were listed. */
    if (!lock->holder && !lock->is_shared && !survey->core_path &&
        find_task(process->id, lock->holding.holder, &task))
        lock->holder = survey_thread(survey, task);

    if (lock->holder) {
        lock->holder_state = HOLDER_ALIVE;
    } else if (lock->is_shared && survey->core_path) {
        lock->holder_state = HOLDER_OUT_OF_SIGHT;
    } else if (!lock->is_shared && may_predate_fork(survey, process, lock->holding.holder)) {
        lock->holder_state = HOLDER_BEFORE_FORK;
    }
}

/* ---- The list ---- */

static int by_identity(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct lock_identity));
}

static struct lock *new_lock(const struct survey *survey, const struct thread *waiter)
{
    const struct target *target = &waiter->process->target;
    const uint64_t address = waiter->wait.address;
    const struct mapping *mapping = mapping_at(&target->space, address);
    struct lock *lock = allocate(1, sizeof *lock);

    lock->is_shared = mapping && mapping->may_be_shared && !image_at(&target->images, address);
    lock->identity = (struct lock_identity){UINT64_MAX, (uint64_t)waiter->process->id, address};
    if (waiter->wait.name)
        lock->identity.offset = (uintptr_t)waiter->wait.name;
    if (lock->is_shared && !survey->core_path)
        lock->identity = (struct lock_identity){mapping->device, mapping->inode,
                                                mapping->offset + (address - mapping->start)};
    return lock;
}

struct locks find_locks(struct survey *survey)
{
    struct locks locks = {0};
    void *known = NULL;

    /* The list of threads grows meanwhile. */
    for (size_t i = 0; i < survey->thread_count; i++) {
        struct thread *thread = survey->threads[i];
        if (thread->wait.kind < AWAITS_THREAD)
            continue;

        struct lock *fresh = new_lock(survey, thread);
        struct lock **found = tsearch(fresh, &known, by_identity);
        if (!found)
            fail("out of memory");

        struct lock *lock = thread->awaited = *found;
        APPEND(lock->waiters, lock->waiter_count, thread);
        if (lock != fresh) {
            free(fresh);
            continue;
        }
        APPEND(locks.all, locks.count, lock);
        find_holder(survey, lock);
    }
    return locks;
}
