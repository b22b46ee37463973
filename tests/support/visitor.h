/* A thread or process that takes a reader-writer lock once, and stays until it is told to leave. */
#ifndef TESTS_VISITOR_H
#define TESTS_VISITOR_H

#include "waiter.h"

#define UNTIMED UINT64_MAX

/* PA-RISC has no compare-and-swap, and blocks signals around each change that needs one. */
#define HAS_INNER_SPINLOCK (sizeof(spinpark_t) > 4)

/* One side of the lock, so that a test can be written once for both. */
struct role {
    int (*lock)(spinpark_rwlock_t *lock);
    int (*trylock)(spinpark_rwlock_t *lock);
    int (*lock_for)(spinpark_rwlock_t *lock, uint64_t nanoseconds);
    int (*lock_until)(spinpark_rwlock_t *lock, uint64_t deadline);
    int (*unlock)(spinpark_rwlock_t *lock);
};

static const struct role roles[] = {
    {spinpark_rwlock_rdlock, spinpark_rwlock_tryrdlock, spinpark_rwlock_rdlock_for,
     spinpark_rwlock_rdlock_until, spinpark_rwlock_rdunlock},
    {spinpark_rwlock_wrlock, spinpark_rwlock_trywrlock, spinpark_rwlock_wrlock_for,
     spinpark_rwlock_wrlock_until, spinpark_rwlock_wrunlock},
};

#define READER (&roles[0])
#define WRITER (&roles[1])

/* Each way in which one side keeps another waiting. */
static const struct conflict {
    const struct role *holder, *waiter;
} conflicts[] = {{WRITER, READER}, {READER, WRITER}, {WRITER, WRITER}, {NULL, NULL}};

static inline spinpark_rwlock_t *new_rwlock(unsigned sharing)
{
    spinpark_rwlock_t *lock = shared_memory(sizeof *lock);
    CHECK_EQUAL(spinpark_rwlock_init(lock, sharing), 0);
    return lock;
}

static inline spinpark_rwlock_t *enter_as(const struct role *role, spinpark_rwlock_t *lock)
{
    CHECK_EQUAL(role->lock(lock), 0);
    return lock;
}

static inline void leave_as(const struct role *role, spinpark_rwlock_t *lock)
{
    CHECK_EQUAL(role->unlock(lock), 0);
}

/* Both sides can have the lock, and once what waiters left is used up, at no extra cost. */
static inline void check_rwlock_idle(spinpark_rwlock_t *lock)
{
    for (int i = 0; i < 8; i++) {
        CHECK_EQUAL(roles[i % 2].trylock(lock), 0);
        leave_as(&roles[i % 2], lock);
    }
    const spinpark_stats_t before = counters();
    for (int i = 0; i < 20; i++)
        leave_as(&roles[i % 2], enter_as(&roles[i % 2], lock));
    CHECK_EQUAL(counters().contended, before.contended);
    CHECK_EQUAL(counters().wakes, before.wakes);
}

struct visitor {
    const struct role *role;
    spinpark_rwlock_t *lock;
    uint64_t timeout;
    pthread_t thread;
    pid_t process; /* 0 for a thread */
    uint64_t started_at;
    uint64_t waited;
    int result;
    int started;
    int returned;
    int may_leave;
};

static inline void *run_visitor(void *argument)
{
    struct visitor *self = argument;

    self->started_at = now_ns();
    POST(self->started, 1);
    errno = EDOM;
    self->result = self->timeout == UNTIMED ? self->role->lock(self->lock)
                                            : self->role->lock_for(self->lock, self->timeout);
    CHECK_EQUAL(errno, EDOM);
    self->waited = now_ns() - self->started_at;
    POST(self->returned, 1);
    if (self->result == 0) {
        AWAIT(PEEK(self->may_leave));
        errno = EDOM;
        leave_as(self->role, self->lock);
        CHECK_EQUAL(errno, EDOM);
    }
    return NULL;
}

static inline struct visitor *start_visitor(const struct role *role, spinpark_rwlock_t *lock,
                                            uint64_t timeout, enum place place)
{
    struct visitor *visitor = shared_memory(sizeof *visitor);

    *visitor = (struct visitor){.role = role, .lock = lock, .timeout = timeout};
    if (place == IN_THREAD)
        visitor->thread = start_thread(run_visitor, visitor);
    else
        visitor->process = start_process(run_visitor, visitor);
    AWAIT(PEEK(visitor->started));
    return visitor;
}

/* Another thread's park counts too, so only the first visitor is surely asleep on return. */
static inline struct visitor *park_visitor(const struct role *role, spinpark_rwlock_t *lock)
{
    const uint64_t parks = counters().parks;
    struct visitor *visitor = start_visitor(role, lock, UNTIMED, IN_THREAD);

    AWAIT(counters().parks > parks || PEEK(visitor->returned));
    CHECK(!PEEK(visitor->returned));
    return visitor;
}

static inline struct visitor *await_entry(struct visitor *visitor)
{
    AWAIT(PEEK(visitor->returned));
    CHECK_EQUAL(visitor->result, 0);
    return visitor;
}

/* Returns what its attempt returned. */
static inline int finish_visitor(struct visitor *visitor)
{
    POST(visitor->may_leave, 1);
    AWAIT(PEEK(visitor->returned));
    if (visitor->process)
        join_process(visitor->process);
    else
        join_thread(visitor->thread);
    return visitor->result;
}

/* The caller holds the lock, which the visitor must not have had, and now must get. */
static inline void make_way(const struct role *holder, spinpark_rwlock_t *lock,
                            struct visitor *visitor)
{
    CHECK(!PEEK(visitor->returned));
    leave_as(holder, lock);
    CHECK_EQUAL(finish_visitor(visitor), 0);
}

#endif
