#include "verdict.h"

#include "../common.h"

#include <stdlib.h>

/* A wait for a semaphore or a bare futex may be idle, and then it is the end of the way. */
static bool can_be_followed(const struct lock *lock)
{
    return lock && (is_lock(kind_of(lock)) || (kind_of(lock) == AWAITS_THREAD && lock->holder));
}

static struct lock *next_lock(const struct lock *lock)
{
    return lock->holder && can_be_followed(lock->holder->awaited) ? lock->holder->awaited : NULL;
}

static void add_step(struct finding *finding, struct thread *waiter)
{
    APPEND(finding->path.waiters, finding->path.count, waiter);
}

/* ---- The three ends ---- */

static void end_in_cycle(struct finding *finding, const struct lock *start)
{
    const struct lock *lock = start;

    finding->is_cycle = true;
    finding->verdict = VERDICT_DEADLOCK;
    do {
        add_step(finding, lock->holder);
        if (lock->holder->wait.has_deadline)
            finding->verdict = VERDICT_BLOCKED;
        if (lock->holder->wait.is_handed_over && next_lock(lock) == lock)
            finding->verdict = VERDICT_RUNNING;
        lock = next_lock(lock);
    } while (lock != start);
}

/* Only the thread that forked lives on in the child. If it is held up for good, none can unlock. */
static bool is_lost_in_fork(const struct survey *survey, const struct lock *lock, size_t locks)
{
    const struct process *process = lock->waiters[0]->process;
    const struct thread *first = known_thread(survey, process, process->inner_id);
    const struct lock *at = first && !first->wait.has_deadline ? first->awaited : NULL;

    for (size_t steps = 0; at && at != lock && steps < locks; steps++)
        at = at->holder && at->holder->wait.has_deadline ? NULL : next_lock(at);
    return at == lock || (!first && process == survey->processes[0]);
}

/* `last` is the last real lock on the way. Only joins follow it. */
static void end_at(struct finding *finding, const struct survey *survey, const struct lock *last,
                   size_t locks)
{
    add_step(finding, last->waiters[0]);
    for (; next_lock(last); last = next_lock(last))
        add_step(finding, last->holder);

    if (last->holder)
        finding->verdict = last->holder->call.number == CALL_RUNNING && !last->holder->is_stopped
                               ? VERDICT_RUNNING
                               : VERDICT_BLOCKED;
    else if (last->holder_state == HOLDER_EXITED ||
             (last->holder_state == HOLDER_BEFORE_FORK && is_lost_in_fork(survey, last, locks)))
        finding->verdict = VERDICT_ABANDONED;
    else
        finding->verdict = VERDICT_UNKNOWN;
}

/* ---- Following ---- */

static void mark_way(struct lock *start, const struct finding *from, struct finding *to)
{
    for (struct lock *lock = start; lock && lock->finding == from; lock = next_lock(lock))
        lock->finding = to;
}

/* Gives each lock on the way its finding, and returns that if it is new. */
static struct finding *follow(const struct survey *survey, struct lock *start, size_t locks)
{
    struct finding *finding = allocate(1, sizeof *finding);
    const struct lock *last_real = NULL;
    struct lock *lock = start;

    for (; lock && !lock->finding; lock = next_lock(lock)) {
        lock->finding = finding;
        last_real = is_lock(kind_of(lock)) ? lock : last_real;
    }
    if (lock && lock->finding == finding) {
        end_in_cycle(finding, lock);
        return finding;
    }
    if (!lock && last_real) {
        end_at(finding, survey, last_real, locks);
        return finding;
    }
    mark_way(start, finding, lock ? lock->finding : NULL);
    free(finding);
    return NULL;
}

static void take_second_look(struct findings findings)
{
    struct claim **claims = NULL;
    size_t count = 0;

    for (size_t i = 0; i < findings.count; i++)
        if (findings.all[i]->verdict <= VERDICT_ABANDONED)
            APPEND(claims, count, &findings.all[i]->path);
    confirm(claims, count);
    free(claims);

    for (size_t i = 0; i < findings.count; i++) {
        struct finding *finding = findings.all[i];
        if (finding->verdict > VERDICT_ABANDONED || finding->path.is_confirmed)
            continue;
        /* The locks have changed hands since the survey. */
        finding->verdict = finding->is_cycle ? VERDICT_RUNNING : VERDICT_UNKNOWN;
        if (!finding->is_cycle)
            finding->path.waiters[0]->awaited->holder_state = HOLDER_UNRECORDED;
    }
}

/* ---- Ranking ---- */

static int compare(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

/* Short of a certain hang, what holds up the most threads comes first. */
static int compare_findings(const struct finding *a, const struct finding *b)
{
    if (!a || !b)
        return compare(!a, !b);
    if (a->verdict != b->verdict && (a->verdict <= VERDICT_ABANDONED ||
                                     b->verdict <= VERDICT_ABANDONED || a->held_up == b->held_up))
        return compare(a->verdict, b->verdict);
    return a->held_up != b->held_up ? compare(b->held_up, a->held_up)
                                    : a->path.waiters[0]->id - b->path.waiters[0]->id;
}

static int by_gravity(const void *first, const void *second)
{
    return compare_findings(*(struct finding *const *)first, *(struct finding *const *)second);
}

static int by_finding(const void *first, const void *second)
{
    const struct lock *a = *(struct lock *const *)first;
    const struct lock *b = *(struct lock *const *)second;

    if (a->finding != b->finding)
        return compare_findings(a->finding, b->finding);
    if (is_lock(kind_of(a)) != is_lock(kind_of(b)))
        return is_lock(kind_of(a)) ? -1 : 1;
    return a->waiter_count != b->waiter_count ? compare(b->waiter_count, a->waiter_count)
                                              : a->waiters[0]->id - b->waiters[0]->id;
}

struct findings judge(const struct survey *survey, struct locks locks)
{
    struct findings findings = {0};

    for (size_t i = 0; i < locks.count; i++) {
        struct lock *lock = locks.all[i];
        struct finding *finding = can_be_followed(lock) ? follow(survey, lock, locks.count) : NULL;

        if (finding)
            APPEND(findings.all, findings.count, finding);
        if (lock->finding && is_lock(kind_of(lock)))
            lock->finding->held_up += lock->waiter_count;
    }
    /* A core file shows one instant. */
    if (!survey->core_path)
        take_second_look(findings);

    if (findings.all)
        qsort(findings.all, findings.count, sizeof(struct finding *), by_gravity);
    if (locks.all)
        qsort(locks.all, locks.count, sizeof(struct lock *), by_finding);
    for (size_t i = 0; i < locks.count; i++)
        locks.all[i]->number = i;
    return findings;
}
