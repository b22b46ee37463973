/* Everything that the rest of a schedule depends on. It is copied and hashed as bytes. */
#ifndef SCHEDULES_STATE_H
#define SCHEDULES_STATE_H

#include "call.h"

#define MOST_THREADS 4
#define MOST_CELLS   92
#define BUFFER_DEPTH 4
#define MOST_DELAYS  2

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
    EXCUSED_BY_LOST_NOTE, /* a writer, for whom a nested reader may be waiting */
    EXCUSED_BY_HANDOFF,
    EXCUSED_BY_RACE
};

struct buffered_store {
    value_id value;
    uint8_t cell; /* 0 where there is no store */
    bool releases : 1;
    bool precedes_update : 1;
    bool precedes_light_fence : 1;
};

/* The rest of this is explained in views.h. */
typedef uint8_t event_set;

struct view {
    event_set known;
    event_set picked_up; /* known from the next fence on */
    event_set fenced;    /* known at the last one */
    event_set own_use;   /* keeps threads apart that differ only in whose use an event is */
};

struct delayed_write {
    value_id replaced;
    uint8_t cell;      /* 0 where there is none */
    event_set carried; /* by the replaced value */
    uint8_t misses;
    uint8_t padding;
};

struct views {
    struct delayed_write delayed[MOST_DELAYS];
    uint8_t reorderings; /* left */
    event_set followed;
    event_set fenced;   /* the delayed writes that any thread has known at a fence */
    bool is_impossible; /* a write has passed a load that it turns out to depend on */
    event_set carried[MOST_CELLS + 4];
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
    struct view view;
    point_id early_write; /* it follows the load that is the thread's request, but has been made */
    value_id early_answer;
};

struct state {
    struct thread threads[MOST_THREADS];
    uint8_t preemptions; /* left, like the next; search.c keeps the two out of the hash */
    uint8_t disturbances;
    bool may_need_rescue;
    bool is_destroyed; /* the condition variable */
    value_id cells[MOST_CELLS + 2];
    struct views views;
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
