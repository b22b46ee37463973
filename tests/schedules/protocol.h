/* The rules that differ from one protocol to the next. The target names its own. */
#ifndef SCHEDULES_PROTOCOL_H
#define SCHEDULES_PROTOCOL_H

#include "state.h"

struct protocol {
    /* Before the thread reads or writes any cell. */
    void (*accesses)(struct state *state, struct thread *thread, int cell);
    /* After it has written a lock, with target_lock_state() on either side of the write. */
    void (*wrote)(struct state *state, struct thread *thread, unsigned before, unsigned after);
    /* Sets the phase to HOLDING if the action's release is to follow. */
    void (*returned)(struct state *state, struct thread *thread, int result);

    /* Whether the protocol promises that the others survive this thread's death now. */
    bool (*may_die)(const struct state *state, const struct thread *thread);
    /* When no thread can run: whether this sleeper has nothing to wake for. */
    bool (*rightly_waits)(const struct state *state, const struct thread *thread);
    /* When nothing at all can happen. */
    void (*at_end)(const struct state *state);
};

extern const struct protocol mutex_protocol, cond_protocol, rwlock_protocol;

#endif
