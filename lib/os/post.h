/*
 * What queue.c needs from a system that wakes threads rather than addresses. A thread's name is an
 * opaque number other than 0.
 */
#ifndef SPK_POST_H
#define SPK_POST_H

#include "base/arithmetic.h"

#include <stdbool.h>

/*
 * A thread has one pending post, which a signal handler that waits can use up. So a back end sleeps
 * no longer than this before the queue looks again at whether the thread was chosen.
 */
#define LONGEST_POST_WAIT SECOND

struct post_traits {
    bool reaches_other_processes;
    uint64_t shortest_wait;  /* the system rounds a shorter wait for a post up to this */
    uint64_t shortest_sleep; /* and a shorter plain sleep up to this */
};

extern const struct post_traits spk_post_traits;

/* A name for the calling thread, good for one stay in the queue. */
uint64_t spk_post_self(void);

/*
 * Sleeps until posted, or for this long (NEVER for no limit), or less for any reason. The caller
 * saw `value` in `cell`, and a post that follows a change to the cell must not be missed; a system
 * that remembers posts need not look at it. Returns false if the system cannot wait.
 */
bool spk_post_wait(uint64_t self, const volatile uint32_t *cell, uint32_t value,
                   uint64_t nanoseconds);

/* Publishes the caller's earlier stores and wakes the thread, if the system allows it to. Returns
 * false if the thread is gone. */
bool spk_post(uint64_t thread);

/* For the back end's spk_os_after_fork(): forgets the parent's sleepers. */
void spk_queue_after_fork(void);

#endif
