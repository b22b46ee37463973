/* Joins the threads of a survey by what they wait for and who holds that. */
#ifndef SPK_COMMAND_HANG_LOCKS_H
#define SPK_COMMAND_HANG_LOCKS_H

#include "survey.h"

enum holder_state {
    HOLDER_UNRECORDED,
    HOLDER_ALIVE,
    HOLDER_EXITED,
    HOLDER_BEFORE_FORK, /* a thread of the parent; the child's first may be a copy of it */
    HOLDER_NOT_DUMPED,  /* the core file lacks the lock's memory */
    HOLDER_OUT_OF_SIGHT /* in a process that is hidden, has unmapped the lock, or is one of several
                         */
};

/* The same for each process that maps the lock. */
struct lock_identity {
    uint64_t device;
    uint64_t inode; /* or, for memory of one process, its id */
    uint64_t offset;
};

/* A lock, or a thread, a semaphore or a futex that is waited for. */
struct lock {
    struct lock_identity identity; /* first, as the key */
    bool is_shared;
    struct thread **waiters; /* the first one's process and wait say where and what it is */
    size_t waiter_count;
    struct holding holding;
    enum holder_state holder_state;
    struct thread *holder;   /* if it is alive */
    struct finding *finding; /* see verdict.h */
    size_t number;           /* its place in the list */
};

struct locks {
    struct lock **all;
    size_t count;
};

/* Adds to the survey the holders that it lacks. */
struct locks find_locks(struct survey *survey);

static inline enum awaited_kind kind_of(const struct lock *lock)
{
    return lock->waiters[0]->wait.kind;
}

#endif
