/* The simulated computer and kernel: which moves a state allows, and what each does. */
#ifndef SCHEDULES_MACHINE_H
#define SCHEDULES_MACHINE_H

#include "state.h"

/* Each is also its letter in a printed schedule. */
enum move_kind {
    MOVE_STEP = 's',  /* grants the thread's request; a wake goes to the thread `choice` */
    MOVE_DRAIN = 'b', /* the store at position `choice` leaves its buffer */
    MOVE_TIMER = 't', /* of an excused sleeper, when nothing else can happen */
    MOVE_EARLY_TIMEOUT = 'e',
    MOVE_SPURIOUS_WAKE = 'w',
    MOVE_TIME_JUMP = 'j', /* `choice` is the clock_answer */
    MOVE_REFUSAL = 'r',
    MOVE_DEATH = 'k',

    /* Steps under weak ordering. */
    MOVE_DELAYED_WRITE = 'd',
    MOVE_STALE_READ = 'o', /* misses the delayed write `choice` */
    MOVE_EARLY_WRITE = 'p' /* the write that follows the thread's load passes it */
};

#define NOBODY     9
#define MOST_MOVES (MOST_THREADS * (MOST_THREADS + BUFFER_DEPTH + MOST_DELAYS + 5))

struct move {
    uint8_t kind;
    uint8_t thread;
    uint8_t choice;
    bool preempts;
};

void machine_start(struct state *state);

/* Returns how many moves there are. At the end of a schedule, applies the rules for that. */
int machine_moves(const struct state *state, struct move *moves);

void machine_move(struct state *state, struct move move);

#endif
