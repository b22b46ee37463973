#include "stoppable.h"

#include "../common.h"
#include "base/arithmetic.h"
#include "os/os.h"
#include "tasks.h"

#include <limits.h>
#include <search.h>

#define LOOKS              100
#define TIME_BETWEEN_LOOKS (50 * MICROSECOND)

struct habits {
    pid_t task;
    bool is_known;
    bool transfers_in_parts;
};

static int by_task(const void *first, const void *second)
{
    return ((const struct habits *)first)->task - ((const struct habits *)second)->task;
}

static struct habits *habits_of(pid_t task)
{
    static void *all;
    const struct habits key = {.task = task};
    struct habits *const *found = tfind(&key, &all, by_task);

    if (found)
        return *found;

    struct habits *habits = allocate(1, sizeof *habits);
    *habits = key;
    if (!tsearch(habits, &all, by_task))
        fail("out of memory");
    return habits;
}

void note_sleep_in(pid_t task, const struct system_call *call)
{
    if (stop_can_shorten(call))
        habits_of(task)->transfers_in_parts = true;
}

/* A large write sleeps often. Fails if the thread slept, but only between the looks. */
static bool watch(pid_t task)
{
    struct task_status before;
    struct task_status after;
    struct system_call call;
    bool was_seen_asleep = false;

    if (!read_task_status(task, &before))
        return false;
    for (int look = 0; look < LOOKS && read_task_call(task, &call); look++) {
        note_sleep_in(task, &call);
        was_seen_asleep |= call.number != CALL_RUNNING;
        spk_os_sleep(TIME_BETWEEN_LOOKS);
    }
    return was_seen_asleep || (read_task_status(task, &after) && after.sleeps == before.sleeps);
}

bool may_stop_runner(pid_t task)
{
    struct habits *habits = habits_of(task);

    if (!habits->is_known && !habits->transfers_in_parts)
        habits->is_known = watch(task);
    return habits->is_known && !habits->transfers_in_parts && mean_write_size(task) <= PIPE_BUF;
}
