#include "confirm.h"

#include "../common.h"
#include "../outside/tasks.h"
#include "base/arithmetic.h"
#include "os/os.h"

#include <stdlib.h>
#include <time.h>

/* Some programs have one thread unlock what another has locked. That looks like a hang, briefly. */
#define MUST_LAST (200 * MILLISECOND)

#define LOOK_EVERY    (10 * MILLISECOND)
#define GIVE_UP_AFTER (600 * MILLISECOND)

/* 0 unless the thread is in its wait. Two equal marks mean that it was so all the time between. */
static uint64_t mark_of(const struct thread *thread)
{
    const struct thread_wait *wait = &thread->wait;
    struct task_status before;
    struct task_status after;
    struct system_call call;
    struct wait_sign sign;

    if (wait->sign_address) {
        const bool is_up =
            read_memory(&thread->process->target.space, wait->sign_address, &sign, sizeof sign) &&
            sign.seal == wait->sign.seal && sign.lock == wait->sign.lock &&
            sign.has_deadline == wait->sign.has_deadline;
        return is_up ? sign.began + 1 : 0;
    }
    if (!read_task_status(thread->id, &before) || !read_task_call(thread->id, &call) ||
        !read_task_status(thread->id, &after) || before.switches != after.switches)
        return 0;
    return is_same_futex_wait(&call, &thread->call) ? after.switches + 1 : 0;
}

static bool has_same_holder(const struct thread *waiter)
{
    return read_holding(&waiter->process->target.space, &waiter->wait).holder ==
           waiter->awaited->holding.holder;
}

/* Reads the holders while no waiter moves. Returns the first waiter's mark, or 0 for no proof. */
static uint64_t prove(struct claim *claim)
{
    uint64_t *marks = allocate(claim->count, sizeof *marks);
    bool is_proved = true;

    for (size_t i = 0; i < claim->count; i++)
        marks[i] = mark_of(claim->waiters[i]);
    for (size_t i = 0; i < claim->count; i++)
        claim->is_refuted |= !has_same_holder(claim->waiters[i]);
    for (size_t i = 0; i < claim->count; i++)
        is_proved &= marks[i] && marks[i] == mark_of(claim->waiters[i]);

    const uint64_t mark = is_proved && !claim->is_refuted ? marks[0] : 0;
    free(marks);
    return mark;
}

/* A signal leaves the interrupted registers behind, below the stack pointer. */
static bool has_handled_signal(const struct thread *thread)
{
    const struct space *space = &thread->process->target.space;
    const uint64_t top = thread->call.stack_pointer;
    const struct mapping *stack = mapping_at(space, top);
    uint64_t below[SIGNAL_FRAME_BYTES / sizeof(uint64_t)];
    const size_t size = (size_t)min_u64(sizeof below, stack ? top - stack->start : 0);

    return read_memory(space, top - size, below, size) &&
           has_signal_frame(below, size / sizeof *below, &thread->call);
}

/* The CPU time of the process's other threads, or NEVER. It is exact while this one sleeps. */
static uint64_t time_of_others(const struct thread *thread)
{
    struct task_times own;
    struct timespec all;
    clockid_t clock;

    if (thread->awaited->is_shared || clock_getcpuclockid(thread->process->id, &clock) != 0 ||
        clock_gettime(clock, &all) != 0 || !read_task_times(thread->id, &own))
        return NEVER;
    return (uint64_t)all.tv_sec * SECOND + (uint64_t)all.tv_nsec - own.running;
}

static bool others_have_run(const struct claim *claim)
{
    return claim->time_of_others == NEVER ||
           claim->time_of_others != time_of_others(claim->waiters[0]);
}

/*
 * A thread that another keeps unlocking for seems to wait for itself at every look. Unlike one that
 * is stuck, it runs in between, although no signal wakes it.
 */
static bool may_have_moved_on(const struct claim *claim, uint64_t mark)
{
    const struct thread *waiter = claim->waiters[0];

    return waiter->awaited->holder == waiter && mark != claim->first_mark &&
           others_have_run(claim) && (waiter->wait.sign_address || !has_handled_signal(waiter));
}

/* Returns whether it is still open. */
static bool look_at(struct claim *claim)
{
    if (claim->is_confirmed || claim->is_refuted)
        return false;

    const uint64_t mark = prove(claim);
    if (!mark)
        return !claim->is_refuted;
    if (!claim->first_proved_at || may_have_moved_on(claim, mark)) {
        claim->first_proved_at = spk_os_now();
        claim->first_mark = mark;
        claim->time_of_others = time_of_others(claim->waiters[0]);
    }
    claim->is_confirmed = spk_os_now() - claim->first_proved_at >= MUST_LAST;
    return !claim->is_confirmed;
}

void confirm(struct claim *const *claims, size_t count)
{
    /* Looks are counted, not timed, so that a slow machine does not miss a deadlock. */
    for (uint64_t look = 0; look < GIVE_UP_AFTER / LOOK_EVERY; look++) {
        bool is_open = false;

        for (size_t i = 0; i < count; i++)
            is_open |= look_at(claims[i]);
        if (!is_open)
            return;
        spk_os_sleep(LOOK_EVERY);
    }
}
