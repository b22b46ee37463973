/* A thread that is sampled, and the wait in which it was last seen. */
#ifndef SPK_COMMAND_WATCHED_H
#define SPK_COMMAND_WATCHED_H

#include "tally.h"

struct watched {
    pid_t id; /* first, as the key */
    pid_t inner_id;
    struct system_call call; /* in this sample */

    struct system_call known; /* the call that the rest is about */
    uint64_t seen_in;         /* the number of a sample */
    uint64_t switches;
    struct thread_wait wait;
    struct wait_tally *awaited; /* NULL if the tally has no such wait */
    struct stack_tally *stack;
    uint64_t first_seen_at;
    pid_t holder; /* by our id, or 0 */
    uint64_t behind_holder_since;
};

/* By id. */
struct watch_list {
    struct watched *all;
    size_t count;
};

static inline bool is_held_up(const struct watched *thread)
{
    return thread->awaited && !thread->awaited->is_idle && is_futex_wait(&thread->call);
}

/* Keeps what is known of the threads that are still there. */
void update_watch_list(struct watch_list *list, pid_t process);

/* Or NULL. */
struct watched *watched_by_id(struct watch_list list, pid_t id);
struct watched *watched_by_inner_id(struct watch_list list, pid_t inner_id);

#endif
