/*
 * What AIX and HP-UX have in common, simulated on Linux: each thread has one pending post, which
 * any process forked from this one can set. With SIMULATE_AWKWARDLY in the environment, waits also
 * meet stale posts and signals, and those of a second or more never end, so a lost post is a hang.
 */
#ifndef TESTS_KERNEL_H
#define TESTS_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* For tests to set and read. Shared with forked children. */
struct kernel_controls {
    unsigned endless_from; /* waits of this many seconds or more never expire */
    int awkward;
    int refuses_waits;
    int other_processes_are_other_users;
    int refused_posts;
    int sleepers;
    int posts_to_the_dead;
};

extern struct kernel_controls *kernel;

enum kernel_outcome {
    KERNEL_POSTED,
    KERNEL_EXPIRED,
    KERNEL_INTERRUPTED,
    KERNEL_REFUSED
};

/* Differs in a forked child. */
long kernel_self(void);

/* Leaves the time that remains in `nanoseconds`. 0 polls, and UINT64_MAX has no limit. */
enum kernel_outcome kernel_wait(uint64_t *nanoseconds);

/* False if there is no such thread. */
bool kernel_post(long thread);

/* Whether the thread exists and belongs to another user. Counts a refused post if so. */
bool kernel_refuses_post(long thread);

uint64_t kernel_now(void);

#pragma GCC visibility pop

#endif
