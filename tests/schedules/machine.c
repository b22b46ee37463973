#include "machine.h"

#include "memory.h"
#include "rules.h"
#include "setup.h"
#include "views.h"

#include <limits.h>
#include <string.h>

/* A thread that does more than this between two steps is looping. */
#define MOST_QUIET_REQUESTS 1000

#define MOST_TIMEOUTS_AHEAD 3

static bool may_suffer(const struct state *state, enum disturbance disturbance)
{
    return state->disturbances > 0 && (scenario.disturbed_by & disturbance);
}

static bool can_step(const struct state *state, const struct thread *thread)
{
    return thread->point && !thread->asleep &&
           !(request_of(thread)->kind == REQUEST_AWAIT_FREE &&
             (memory_lock_state(state, thread, lock_of(thread)) & LOCK_HELD));
}

/* ---- Granting requests ---- */

static uint64_t access_memory(struct state *state, struct thread *thread, bool is_delayed)
{
    const int cell = memory_cell_of(thread);
    const int lock = memory_cells[cell].lock;
    uint64_t old = 0;

    rules_access(state, thread, cell);
    if (request_of(thread)->kind == REQUEST_LOAD)
        return memory_read(state, thread, cell);

    const unsigned before = lock == NO_LOCK ? 0 : memory_lock_state(state, thread, lock);
    if (is_delayed)
        old = memory_write_delayed(state, thread, cell);
    else if (request_of(thread)->kind == REQUEST_STORE)
        memory_store(state, thread, cell, request_of(thread)->change.operand);
    else if (request_of(thread)->kind == REQUEST_UNLOCKED_UPDATE)
        old = memory_update_unlocked(state, thread, cell);
    else
        old = memory_update(state, thread, cell);
    if (lock != NO_LOCK)
        rules_lock_written(state, thread, lock, before);
    return old;
}

static void begin_call(struct thread *thread)
{
    const struct action *action = action_of(thread);
    thread->point = 0;
    if (action)
        thread->point = call_begin(thread->phase == HOLDING ? action->release : action->acquire,
                                   memory_lock(lock_of(thread), thread->mapping));
}

static void end_call(struct state *state, struct thread *thread)
{
    target_protocol->returned(state, thread, (int)request_of(thread)->change.operand);
    if (thread->phase != HOLDING)
        thread->script >>= 8;
    begin_call(thread);
}

static bool is_quiet_access(const struct state *state, const struct thread *thread)
{
    (void)memory_cell_of(thread);
    if (state->views.reorderings)
        return false;
    /* Only a timer that drains it can tell when a store entered a buffer that had room. */
    return request_of(thread)->kind == REQUEST_STORE && (scenario.options & BUFFERED) &&
           thread->buffer[BUFFER_DEPTH - 1].cell == NO_CELL;
}

static void fence(struct state *state, struct thread *thread)
{
    if (request_of(thread)->kind == REQUEST_FENCE)
        memory_fence(state, thread);
    else
        memory_light_fence(state, thread);
    thread->lacks_acquire = false;
}

/* Deals with a request whose place in the schedule no other thread could tell, if this is one. */
static bool grant_quietly(struct state *state, struct thread *thread)
{
    uint64_t answer = 0;

    switch (request_of(thread)->kind) {
    case REQUEST_RETURN:
        end_call(state, thread);
        return true;
    case REQUEST_LOAD:
    case REQUEST_STORE:
    case REQUEST_UPDATE:
        if (!is_quiet_access(state, thread))
            return false;
        answer = access_memory(state, thread, false);
        break;
    case REQUEST_FENCE:
    case REQUEST_LIGHT_FENCE:
        if (thread->buffer[0].cell != NO_CELL || views_fence_is_felt(state, thread))
            return false;
        fence(state, thread);
        break;
    case REQUEST_CLOCK:
        if (may_suffer(state, TIME_JUMP))
            return false;
        answer = CLOCK_ON_TIME;
        break;
    case REQUEST_SELF:
        answer = thread->identity = (uint8_t)(1 + thread - state->threads);
        break;
    case REQUEST_SLEEP:
        thread->asleep = true;
        return false;
    default:
        return false;
    }
    thread->point = call_answer(thread->point, answer);
    return true;
}

static void run_to_next_step(struct state *state, struct thread *thread)
{
    for (int requests = 0; thread->point && !broken_rule && grant_quietly(state, thread);)
        if (++requests == MOST_QUIET_REQUESTS)
            rules_fail("no progress");
}

/* For a thread whose load has been answered, after the write that follows it was made early. */
static void catch_up(struct state *state, struct thread *thread)
{
    const struct request *made = &call_points[thread->early_write].request;

    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): requests start as zeroes */
    if (memcmp(request_of(thread), made, sizeof *made) == 0)
        thread->point = call_answer(thread->point, memory_value(thread->early_answer));
    else
        state->views.is_impossible = true;
    thread->early_write = thread->early_answer = 0;
}

static void resume(struct state *state, struct thread *thread, uint64_t answer)
{
    thread->asleep = false;
    thread->excused = NOT_EXCUSED;
    thread->point = call_answer(thread->point, answer);
    if (thread->early_write)
        catch_up(state, thread);
    if (!state->views.is_impossible)
        run_to_next_step(state, thread);
}

static void fall_asleep(struct thread *thread)
{
    thread->asleep = true;
    paths_reached |= PARKED | (call_points[thread->point].history.has_polled ? SPIN_SPENT : 0);
}

static void wait_on_word(struct state *state, struct thread *thread)
{
    const int cell = memory_cell_of(thread);

    rules_access(state, thread, cell);
    if (memory_read(state, thread, cell) != request_of(thread)->change.expected) {
        resume(state, thread, OS_CHANGED);
        return;
    }
    if (!(memory_lock_state(state, thread, lock_of(thread)) &
          (LOCK_HAS_SLEEPERS | LOCK_HANDOFF_PENDING)))
        paths_reached |= DELEGATED;
    fall_asleep(thread);
}

/* The least that post.h promises: only a post that follows a change to the cell is remembered. */
static void block(struct state *state, struct thread *thread)
{
    const bool posted = thread->posted;

    thread->posted = false;
    if (posted &&
        memory_load(state, thread, memory_cell_of(thread)) != request_of(thread)->change.expected) {
        resume(state, thread, OS_WOKEN);
        return;
    }
    rules_blocks(state, thread);
    fall_asleep(thread);
}

static bool post(struct state *state, uint64_t identity)
{
    if (identity < 1 || identity > (uint64_t)thread_count)
        return false;

    struct thread *target = &state->threads[identity - 1];
    if (target->asleep && request_of(target)->kind == REQUEST_BLOCK) {
        paths_reached |= WOKEN;
        views_fence(state, target);
        resume(state, target, OS_WOKEN);
    } else if (target->point) {
        target->posted = true;
    }
    return target->phase != DEAD;
}

/* A shared queue is named by the memory, and a private one by the process and the address. */
static bool sleeps_on_queue(const struct thread *sleeper, const struct thread *waker)
{
    if (!sleeper->asleep || request_of(sleeper)->kind != REQUEST_WAIT ||
        request_of(sleeper)->shared != request_of(waker)->shared)
        return false;
    if (request_of(waker)->shared)
        return memory_cell_of(sleeper) == memory_cell_of(waker);
    return sleeper->process == waker->process &&
           request_of(sleeper)->address == request_of(waker)->address;
}

static void wake(struct state *state, struct thread *sleeper, bool front_first)
{
    views_fence(state, sleeper);
    paths_reached |= WOKEN | (front_first && request_of(sleeper)->front ? WOKEN_AT_FRONT : 0);
    resume(state, sleeper, OS_WOKEN);
}

static bool wake_all(struct state *state, const struct thread *waker)
{
    int woken = 0;

    for (int i = 0; i < thread_count; i++)
        if (sleeps_on_queue(&state->threads[i], waker)) {
            wake(state, &state->threads[i], false);
            woken++;
        }
    if (woken > 1)
        paths_reached |= WOKEN_TOGETHER;
    return woken > 0;
}

/* No store stays in a buffer for as long as a watcher sleeps. */
static void drain_during_sleep(struct state *state, const struct thread *sleeper)
{
    if ((scenario.options & BUFFERED) ||
        request_of(sleeper)->deadline < call_points[sleeper->point].history.clock + WATCH_LASTS)
        return;
    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].buffer[0].cell != NO_CELL) {
            paths_reached |= STORE_OUTWAITED;
            memory_drain_all(state, &state->threads[i]);
        }
}

static void step(struct state *state, struct thread *thread, int choice)
{
    const enum request_kind kind = request_of(thread)->kind;
    uint64_t answer = 0;

    if (kind == REQUEST_LOAD || kind == REQUEST_STORE || kind == REQUEST_UPDATE ||
        kind == REQUEST_UNLOCKED_UPDATE)
        answer = access_memory(state, thread, false);
    else if (kind == REQUEST_FENCE || kind == REQUEST_LIGHT_FENCE)
        fence(state, thread);
    else if (kind != REQUEST_CLOCK)
        memory_fence(state, thread); /* the kernel's own, as it queues or wakes a thread */

    if (kind == REQUEST_WAIT || kind == REQUEST_BLOCK) {
        (kind == REQUEST_WAIT ? wait_on_word : block)(state, thread);
        return;
    }
    if (kind == REQUEST_POST) {
        answer = post(state, request_of(thread)->change.operand);
    } else if (kind == REQUEST_WAKE_ALL) {
        answer = wake_all(state, thread);
    } else if (kind == REQUEST_WAKE && choice != NOBODY) {
        wake(state, &state->threads[choice], request_of(thread)->front);
        answer = true;
    }
    resume(state, thread, answer);
}

static point_id point_after_load(const struct state *state, const struct thread *thread)
{
    return call_answer(thread->point, memory_load(state, thread, memory_cell_of(thread)));
}

static void step_out_of_order(struct state *state, struct thread *thread, struct move move)
{
    if (move.kind == MOVE_DELAYED_WRITE) {
        resume(state, thread, access_memory(state, thread, true));
    } else if (move.kind == MOVE_STALE_READ) {
        rules_access(state, thread, memory_cell_of(thread));
        rules_read_stale(thread);
        resume(state, thread, memory_value(views_miss(state, thread, move.choice)));
    } else {
        const point_id load = thread->point;
        state->views.reorderings--;
        thread->point = thread->early_write = point_after_load(state, thread);
        thread->early_answer = memory_value_id(access_memory(state, thread, false));
        thread->point = load;
    }
}

static void disturb(struct state *state, struct thread *thread, struct move move)
{
    state->disturbances--;
    if (move.kind == MOVE_DEATH) {
        thread->point = thread->script = 0;
        thread->phase = DEAD;
        thread->asleep = false;
        thread->excused = NOT_EXCUSED;
        state->may_need_rescue = true;
        paths_reached |= DIED;
    } else {
        if (move.kind == MOVE_EARLY_TIMEOUT && thread->excused == EXCUSED_BY_HANDOFF)
            paths_reached |= HANDOFF_TIMED_OUT;
        if (move.kind == MOVE_EARLY_TIMEOUT)
            drain_during_sleep(state, thread);
        resume(state, thread, move.choice);
    }
}

void machine_move(struct state *state, struct move move)
{
    struct thread *thread = &state->threads[move.thread];
    const bool reorders = move.kind == MOVE_DELAYED_WRITE || move.kind == MOVE_STALE_READ ||
                          move.kind == MOVE_EARLY_WRITE;
    const bool takes_cpu =
        reorders || (move.kind == MOVE_STEP && request_of(thread)->kind != REQUEST_CLOCK);

    if (move.kind == MOVE_STEP) {
        step(state, thread, move.choice);
    } else if (reorders) {
        step_out_of_order(state, thread, move);
    } else if (move.kind == MOVE_DRAIN) {
        memory_drain(state, thread, move.choice);
    } else if (move.kind == MOVE_TIMER) {
        paths_reached |= rules_excuse(state, thread);
        resume(state, thread, OS_EXPIRED);
    } else {
        disturb(state, thread, move);
    }
    if (is_weakly_ordered())
        views_tidy(state);

    if (scenario.preemptions == UNBOUNDED)
        return;
    state->preemptions -= move.preempts;
    for (int i = 0; i < thread_count; i++) {
        struct thread *other = &state->threads[i];
        other->running = (takes_cpu ? other == thread : other->running) && can_step(state, other);
    }
}

void machine_start(struct state *state)
{
    first_state(state);
    for (int i = 0; i < thread_count; i++) {
        begin_call(&state->threads[i]);
        run_to_next_step(state, &state->threads[i]);
    }
}

/* ---- Listing moves ---- */

struct listing {
    const struct state *state;
    struct move *moves;
    int count;
};

static void list(struct listing *listing, enum move_kind kind, int thread, int choice)
{
    listing->moves[listing->count++] =
        (struct move){(uint8_t)kind, (uint8_t)thread, (uint8_t)choice, false};
}

/* Whether it depends on the load shows later, when the load has its real answer. */
static bool may_write_early(const struct state *state, const struct thread *thread)
{
    struct thread ahead = *thread;

    if (thread->early_write)
        return false;
    ahead.point = point_after_load(state, thread);
    const struct request *next = request_of(&ahead);
    return (next->kind == REQUEST_STORE || next->kind == REQUEST_UPDATE) &&
           next->change.order != SEAM_RELEASE && memory_cell_of(&ahead) != memory_cell_of(thread);
}

static void list_reorderings(struct listing *listing, int index)
{
    const struct state *state = listing->state;
    const struct thread *thread = &state->threads[index];
    const enum request_kind kind = request_of(thread)->kind;

    if (kind != REQUEST_LOAD && kind != REQUEST_STORE && kind != REQUEST_UPDATE)
        return;
    const int cell = memory_cell_of(thread);
    for (int delay = 0; delay < MOST_DELAYS && !memory_is_buffered(thread, cell); delay++)
        if (views_may_miss(state, thread, cell, delay) &&
            (kind == REQUEST_LOAD ||
             !memory_would_write(thread, memory_value(state->views.delayed[delay].replaced))))
            list(listing, MOVE_STALE_READ, index, delay);
    if (!state->views.reorderings)
        return;
    if (kind == REQUEST_LOAD && may_write_early(state, thread))
        list(listing, MOVE_EARLY_WRITE, index, NOBODY);
    if (kind != REQUEST_LOAD && memory_would_write(thread, memory_load(state, thread, cell)))
        list(listing, MOVE_DELAYED_WRITE, index, NOBODY);
}

/* A wake may go to any sleeper: the lock must not depend on the kernel's order. */
static void list_steps_of(struct listing *listing, int index, bool preempts)
{
    const struct thread *threads = listing->state->threads;
    const int first = listing->count;

    if (request_of(&threads[index])->kind == REQUEST_WAKE)
        for (int i = 0; i < thread_count; i++)
            if (sleeps_on_queue(&threads[i], &threads[index]))
                list(listing, MOVE_STEP, index, i);
    if (listing->count == first)
        list(listing, MOVE_STEP, index, NOBODY);
    if (is_weakly_ordered())
        list_reorderings(listing, index);
    for (int i = first; i < listing->count; i++)
        listing->moves[i].preempts = preempts;
}

/* What a clock reading returns is the thread's own affair, so it is settled before all else. */
static bool list_clock_readings(struct listing *listing)
{
    for (int i = 0; i < thread_count; i++) {
        const struct thread *thread = &listing->state->threads[i];
        if (!thread->point || request_of(thread)->kind != REQUEST_CLOCK)
            continue;
        list(listing, MOVE_STEP, i, NOBODY);
        if (may_suffer(listing->state, TIME_JUMP))
            list(listing, MOVE_TIME_JUMP, i, CLOCK_STALLED);
        if (may_suffer(listing->state, TIME_JUMP) && has_trait(thread, TIMED))
            list(listing, MOVE_TIME_JUMP, i, CLOCK_AT_DEADLINE);
        return true;
    }
    return false;
}

/* Steps that cost nothing come first, so that a state is first met with the most to spend. */
static void list_steps(struct listing *listing)
{
    const struct state *state = listing->state;
    bool preempts = false;

    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].running) {
            list_steps_of(listing, i, false);
            preempts = true;
        }
    for (int i = 0; i < thread_count && (!preempts || state->preemptions > 0); i++)
        if (!state->threads[i].running && can_step(state, &state->threads[i]))
            list_steps_of(listing, i, preempts);
}

/* Whether another thread has a store of its own to the cell, or may be about to read it. */
static bool is_awaited(const struct listing *listing, int steps, int owner, int cell)
{
    const struct thread *threads = listing->state->threads;

    for (int i = 0; i < steps; i++) {
        const struct thread *reader = &threads[listing->moves[i].thread];
        if (reader != &threads[owner] && request_of(reader)->address &&
            memory_cell_of(reader) == cell)
            return true;
    }
    for (int i = 0; i < thread_count; i++)
        if (threads[i].point && request_of(&threads[i])->kind == REQUEST_AWAIT_FREE)
            return true;
    return memory_is_buffered_elsewhere(listing->state, &threads[owner], cell);
}

/* A store may as well stay in its buffer until the moment when its leaving makes a difference. */
static void list_drains(struct listing *listing)
{
    const int steps = listing->count;

    for (int i = 0; i < thread_count; i++) {
        const struct thread *thread = &listing->state->threads[i];
        bool oldest = steps == 0;
        for (int position = 0; position < BUFFER_DEPTH; position++) {
            const int cell = thread->buffer[position].cell;
            if (cell == NO_CELL || !is_awaited(listing, steps, i, cell))
                continue;
            const int next = memory_next_to_drain(thread, position);
            oldest |= next == 0;
            if (next == position && next > 0)
                list(listing, MOVE_DRAIN, i, next);
        }
        if (oldest && thread->buffer[0].cell != NO_CELL)
            list(listing, MOVE_DRAIN, i, 0);
    }
}

/* A thread that polls by sleeping must not keep another's timer from firing for ever. */
static void list_timers(struct listing *listing)
{
    const struct state *state = listing->state;
    unsigned timeouts[MOST_THREADS];
    unsigned fewest = UINT_MAX;

    for (int i = 0; i < thread_count; i++) {
        const struct thread *thread = &state->threads[i];
        const bool is_due = thread->asleep && rules_excuse(state, thread);
        timeouts[i] = is_due ? call_points[thread->point].history.timeouts : UINT_MAX;
        fewest = timeouts[i] < fewest ? timeouts[i] : fewest;
    }
    for (int i = 0; i < thread_count; i++)
        if (timeouts[i] != UINT_MAX && timeouts[i] - fewest <= MOST_TIMEOUTS_AHEAD)
            list(listing, MOVE_TIMER, i, 0);
}

static void list_disturbances(struct listing *listing, int index)
{
    const struct state *state = listing->state;
    const struct thread *thread = &state->threads[index];
    const struct request *request = request_of(thread);

    if (thread->asleep && request->deadline != NEVER && may_suffer(state, EARLY_TIMEOUT))
        list(listing, MOVE_EARLY_TIMEOUT, index, OS_EXPIRED);
    if (thread->asleep && may_suffer(state, SPURIOUS_WAKE))
        list(listing, MOVE_SPURIOUS_WAKE, index, OS_WOKEN);
    if (!thread->asleep && may_suffer(state, REFUSAL) &&
        (request->kind == REQUEST_WAIT || request->kind == REQUEST_BLOCK))
        list(listing, MOVE_REFUSAL, index, OS_REFUSED);
    if (may_suffer(state, DEATH) && target_protocol->may_die(state, thread))
        list(listing, MOVE_DEATH, index, 0);
}

int machine_moves(const struct state *state, struct move *moves)
{
    struct listing listing = {state, moves, 0};

    if (state->views.is_impossible || list_clock_readings(&listing))
        return listing.count;
    list_steps(&listing);
    list_drains(&listing);

    if (listing.count == 0)
        list_timers(&listing);
    /* Judged before any disturbance, so that none can hide a lost wake-up. */
    if (listing.count == 0) {
        rules_at_end(state);
        return 0;
    }

    for (int i = 0; i < thread_count && state->disturbances > 0; i++)
        if (state->threads[i].point)
            list_disturbances(&listing, i);
    return listing.count;
}
