/* Turns a scenario into the library's settings and a first state. Once per process. */
#ifndef SCHEDULES_SETUP_H
#define SCHEDULES_SETUP_H

#include "scenario.h"
#include "state.h"

extern struct scenario scenario;
extern enum lock_kind scenario_kind;
extern int thread_count;

void set_up(const struct scenario *chosen, enum lock_kind kind);

/* No thread has begun its first call. */
void first_state(struct state *state);

const struct action *action_of(const struct thread *thread);

static inline bool has_trait(const struct thread *thread, unsigned traits)
{
    return thread->script && (action_of(thread)->traits & traits);
}

static inline bool is_weakly_ordered(void)
{
    return scenario.options & (WEAK | WEAKER);
}

static inline int lock_of(const struct thread *thread)
{
    return letter_of(thread) >= 'a';
}

#endif
