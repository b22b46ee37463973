/* What sampling has seen so far. */
#ifndef SPK_COMMAND_TALLY_H
#define SPK_COMMAND_TALLY_H

#include "../render/fields.h"
#include "waits.h"

/* Time spent under one stack. */
struct stack_tally {
    char *key; /* first, as the key */
    uint64_t time;
    uint64_t samples;
    uint64_t lock_call; /* in a holder's innermost function, or 0 */
    size_t depth;       /* 0 if it was not seen */
    uint64_t frames[];
};

static inline void charge(struct stack_tally *stack, uint64_t time)
{
    stack->time += time;
    stack->samples++;
}

struct stack_tallies {
    void *tree;
    struct stack_tally **all;
    size_t count;
};

/* Who held a lock in one sample. */
struct holder_sighting {
    uint64_t sample;
    uint64_t round; /* of looks */
    int captures;
    bool is_open; /* it is worth another look */

    pid_t thread; /* 0 if it was not seen, and then so is the rest */
    int64_t call;
    struct stack_tally *stack;
};

/* One lock, one runtime's locks of a kind, or all idle waits of a kind. */
struct wait_tally {
    uint64_t address; /* these three are the key */
    const char *name;
    enum awaited_kind kind;

    bool is_idle;
    bool is_spinparks; /* spinpark does the waiting */
    json_t *place;     /* named at once, since the process may exit */
    uint64_t waits;    /* those that were seen */
    uint64_t longest;  /* from the first to the last sight of one wait */
    struct stack_tallies stacks[ROLES];
    pid_t last_waiter;
    bool has_several_waiters;
    struct holder_sighting holder; /* the latest */
    struct trace *whole_holder;    /* its stack, with what it was doing inside the hold */
};

/* Python makes a new lock for each wait for an event or a queue, so only one thread waits there. */
static inline bool is_contention(const struct wait_tally *wait)
{
    return is_lock(wait->kind) || (!wait->is_idle && wait->has_several_waiters);
}

struct tally {
    void *tree;
    struct wait_tally **all;
    size_t count;
    size_t entries;
    uint64_t samples;
    uint64_t elapsed;
    uint64_t dropped_waits;
    uint64_t dropped_stacks;
};

/* NULL if there is no more room. */
struct wait_tally *tally_of_wait(struct tally *tally, struct target *target,
                                 const struct thread_wait *wait, const struct trace *trace);

/* A stack begins where the program called libc, as in a recording. */
struct trace without_libc(const struct target *target, const struct trace *trace);

/* `trace` is NULL for a stack that was not seen. */
struct stack_tally *tally_of_stack(struct tally *tally, const struct target *target,
                                   struct stack_tallies *stacks, const struct trace *trace);

void clear_tally(struct tally *tally);

#endif
