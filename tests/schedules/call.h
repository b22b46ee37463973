/*
 * One call into the library, as an automaton. The call runs on a fiber until it needs an answer
 * from the machine; its stack at that moment is a point. Equal stacks are one point, and each
 * answer at each point is run once and remembered, so the search itself only moves numbers.
 *
 * Each call has a clock of its own, so no order of events is ruled out by their times.
 */
#ifndef SCHEDULES_CALL_H
#define SCHEDULES_CALL_H

#include "base/arithmetic.h"
#include "os/os.h"
#include "seams.h"

#include <stdbool.h>

#define CLOCK_START    SECOND
#define CLOCK_DEADLINE (3600 * SECOND) /* of every timed lock: no other timer comes near it */

enum request_kind {
    REQUEST_LOAD,
    REQUEST_STORE,
    REQUEST_UPDATE,
    REQUEST_UNLOCKED_UPDATE, /* a load, and a store that is buffered like any other */
    REQUEST_FENCE,
    REQUEST_LIGHT_FENCE,
    REQUEST_CLOCK, /* answered by a clock_answer */
    REQUEST_WAIT,  /* answered, like the next two, by an os_wait_result */
    REQUEST_SLEEP,
    REQUEST_BLOCK,
    REQUEST_WAKE,
    REQUEST_WAKE_ALL,
    REQUEST_POST,
    REQUEST_SELF,
    REQUEST_AWAIT_FREE, /* stands for a foreign loop that only reads */
    REQUEST_RETURN
};

enum clock_answer {
    CLOCK_ON_TIME,
    CLOCK_STALLED,
    CLOCK_AT_DEADLINE
};

struct request {
    enum request_kind kind;
    unsigned size;
    uintptr_t address;
    struct seam_change change; /* the operand is also a store's value, and a call's result */
    uint64_t deadline;
    bool shared;
    bool front;
};

/* What a call has been through. */
struct history {
    uint64_t clock;
    unsigned pauses;
    unsigned polls;
    unsigned timeouts;
    unsigned row; /* of the reader table, that stands for its thread's */
    unsigned tag; /* of its note there, or 0 */
    bool has_polled;
    bool has_slept;
};

struct point {
    struct request request;
    struct history history;
    int cell; /* memory.h's number for the address, or NO_CELL until it is looked up */
    uint32_t last_edge;
    size_t stack_size;
    void *stack;
};

typedef uint32_t point_id; /* never 0 */
typedef int call_function(void *lock);

extern struct point *call_points;

/* These two may move call_points. */
point_id call_begin(call_function *function, void *lock);
point_id call_answer(point_id from, uint64_t answer);

void call_forget_all(void);

/* ---- For the seams ---- */

bool call_is_running(void);
struct history *call_history(void);

/* A blank request, to be filled in and then sent by call_ask(). */
struct request *call_request(enum request_kind kind);
uint64_t call_ask(void);

/* Sends a request to sleep, and moves the clock on if it expires (hooks.c). */
enum os_wait_result call_sleep(struct request *request, uint64_t deadline);

#endif
