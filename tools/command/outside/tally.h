/* What sampling has seen so far, and the report of that. */
#ifndef SPK_COMMAND_TALLY_H
#define SPK_COMMAND_TALLY_H

#include "../render/fields.h"
#include "waits.h"

/* Time spent under one stack. */
struct stack_tally {
    char *key; /* first, as the key */
    uint64_t time;
    uint64_t samples;
    size_t depth; /* 0 if it was not seen */
    uint64_t frames[];
};

struct stack_tallies {
    void *tree;
    struct stack_tally **all;
    size_t count;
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

    /* For the sampler: who held it in which sample. */
    uint64_t held_in_sample;
    struct stack_tally *holder;
};

struct tally {
    void *tree;
    struct wait_tally **all;
    size_t count;
    size_t entries;
    uint64_t samples;
    uint64_t dropped_waits;
    uint64_t dropped_stacks;
};

/* NULL if there is no more room. `trace` tells which of a runtime's waits are for its locks. */
struct wait_tally *tally_of_wait(struct tally *tally, struct target *target,
                                 const struct thread_wait *wait, const struct trace *trace);

/* `trace` is NULL for a stack that was not seen. */
struct stack_tally *tally_of_stack(struct tally *tally, const struct target *target,
                                   struct stack_tallies *stacks, const struct trace *trace);

void clear_tally(struct tally *tally);

#endif
