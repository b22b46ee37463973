/* Everything that the rest of a schedule depends on. It is copied and hashed as bytes. */
#ifndef SCHEDULES_STATE_H
#define SCHEDULES_STATE_H

#include "call.h"

#define MOST_THREADS 4
#define MOST_CELLS   92
#define BUFFER_DEPTH 4

typedef uint16_t value_id; /* memory.c numbers the values that it has seen */

enum phase {
    ACQUIRING,
    TAKEN,   /* it has written "held", but its call has not returned */
    HOLDING, /* from that return until the write that frees the lock */
    RELEASED,
    KEEPING, /* it has ended with a hold, as its script says */
    DEAD
};

/* Why the protocol may leave a sleeper to its timer (rules.h). */
enum excuse {
    NOT_EXCUSED,
    EXCUSED_BY_HANDOFF,
    EXCUSED_BY_RACE
};

struct buffered_store {
    value_id value;
    uint8_t cell; /* 0 where there is no store */
    bool releases;
};

struct thread {
    point_id point;  /* 0 once it has ended */
    uint32_t script; /* the letters left, with the current one in the low byte */
    uint8_t process;
    uint8_t mapping;
    uint8_t identity; /* 0 unless the back end asks, so that like threads are interchangeable */
    uint8_t phase;
    bool running; /* it moved last, so moving another is a preemption */
    bool asleep;
    uint8_t excused;
    bool posted : 1;
    bool met_holder : 1;    /* during a trylock */
    bool lacks_acquire : 1; /* its taking write did not acquire, and it has not fenced since */
    bool is_overtaken : 1;  /* its unlock has let in a thread that may free the lock */
    struct buffered_store buffer[BUFFER_DEPTH];
};

struct state {
    struct thread threads[MOST_THREADS];
    uint8_t preemptions; /* left, like the next; search.c keeps the two out of the hash */
    uint8_t disturbances;
    bool may_need_rescue;
    bool is_destroyed; /* the condition variable */
    value_id cells[MOST_CELLS + 2];
};

static inline const struct request *request_of(const struct thread *thread)
{
    return &call_points[thread->point].request;
}

static inline bool is_releasing(const struct thread *thread)
{
    return thread->phase == HOLDING || thread->phase == RELEASED;
}

static inline char letter_of(const struct thread *thread)
{
    return (char)(thread->script & 0xFF);
}

#endif
