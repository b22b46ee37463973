#include "views.h"

#include "setup.h"

/* A loop that polls must see a write in the end. */
#define MOST_MISSES 2

/* The delayed writes come first. Of two to one cell, the older has the higher bit. */
#define DELAYED_WRITES     ((1U << MOST_DELAYS) - 1)
#define EXCLUSIVE_USE      (1U << MOST_DELAYS)
#define SHARED_USE(thread) (EXCLUSIVE_USE << 1 << (thread))

static void learn(struct view *view, event_set events)
{
    view->known |= events;
    view->picked_up &= (event_set)~view->known;
}

static void forget(struct state *state, event_set events)
{
    const event_set rest = (event_set)~events;

    for (struct thread *thread = state->threads; thread < state->threads + MOST_THREADS; thread++) {
        thread->view.known &= rest;
        thread->view.picked_up &= rest;
        thread->view.fenced &= rest;
    }
    for (int cell = 0; cell < MOST_CELLS; cell++)
        state->views.carried[cell] &= rest;
    for (int delay = 0; delay < MOST_DELAYS; delay++)
        state->views.delayed[delay].carried &= rest;
    state->views.fenced &= rest;
    state->views.followed &= rest;
}

static void follow(struct state *state, struct thread *thread, event_set event)
{
    forget(state, event);
    state->views.followed |= event;
    learn(&thread->view, event);
}

/* ---- Accesses and fences ---- */

static event_set delayed_writes_to(const struct state *state, int cell)
{
    event_set writes = 0;

    for (int delay = 0; delay < MOST_DELAYS; delay++)
        if (state->views.delayed[delay].cell == cell)
            writes |= 1U << delay;
    return writes;
}

void views_read(struct state *state, struct thread *thread, int cell, enum seam_order order)
{
    const event_set carried = state->views.carried[cell];

    thread->view.picked_up |= carried;
    learn(&thread->view, delayed_writes_to(state, cell) | (order == SEAM_ACQUIRE ? carried : 0));
}

void views_write(struct state *state, struct thread *thread, int cell, enum seam_order order,
                 bool is_update)
{
    event_set *carried = &state->views.carried[cell];

    learn(&thread->view, delayed_writes_to(state, cell));
    const struct view *view = &thread->view;
    *carried = (is_update ? *carried : 0) |
               (order == SEAM_RELEASE ? view->known | view->picked_up : view->fenced);
}

/* Fences are in one order, which stops stale reads. By itself it does not order uses. */
void views_fence(struct state *state, struct thread *thread)
{
    learn(&thread->view, thread->view.picked_up | state->views.fenced);
    thread->view.fenced = thread->view.known;
    state->views.fenced |= thread->view.known & DELAYED_WRITES;
}

bool views_fence_is_felt(const struct state *state, const struct thread *thread)
{
    return (thread->view.known | thread->view.picked_up) & DELAYED_WRITES & ~state->views.fenced;
}

/* ---- Delayed writes ---- */

void views_delay(struct state *state, struct thread *thread, int cell, value_id replaced,
                 event_set carried)
{
    const int delay = --state->views.reorderings;

    follow(state, thread, 1U << delay);
    state->views.delayed[delay] = (struct delayed_write){replaced, (uint8_t)cell, carried, 0, 0};
}

bool views_may_miss(const struct state *state, const struct thread *thread, int cell, int delay)
{
    return state->views.delayed[delay].cell == cell && !(thread->view.known & 1U << delay);
}

value_id views_miss(struct state *state, struct thread *thread, int delay)
{
    struct delayed_write *write = &state->views.delayed[delay];
    const event_set older = delayed_writes_to(state, write->cell) & ~((2U << delay) - 1);

    thread->view.picked_up |= write->carried;
    learn(&thread->view, older);
    write->misses++;
    return write->replaced;
}

void views_tidy(struct state *state)
{
    event_set known_to_all = DELAYED_WRITES;

    for (int i = 0; i < thread_count; i++)
        if (state->threads[i].point)
            known_to_all &= state->threads[i].view.known;
    for (int delay = 0; delay < MOST_DELAYS; delay++) {
        struct delayed_write *write = &state->views.delayed[delay];
        if (write->cell && (write->misses == MOST_MISSES || (known_to_all & 1U << delay))) {
            *write = (struct delayed_write){0};
            forget(state, 1U << delay);
        }
    }
}

/* ---- Uses ---- */

/* It stands for the thread's earlier ones too, since whoever knows of it knows of those. */
bool views_use_shared(struct state *state, struct thread *thread)
{
    if (!is_weakly_ordered())
        return true;
    const bool is_ordered = !(state->views.followed & EXCLUSIVE_USE & ~thread->view.known);
    thread->view.own_use = (event_set)SHARED_USE(thread - state->threads);
    follow(state, thread, thread->view.own_use);
    return is_ordered;
}

bool views_use_exclusively(struct state *state, struct thread *thread)
{
    if (!is_weakly_ordered())
        return true;
    const event_set uses = state->views.followed & ~DELAYED_WRITES;
    const bool is_ordered = !(uses & ~thread->view.known);
    forget(state, uses);
    follow(state, thread, EXCLUSIVE_USE);
    return is_ordered;
}
