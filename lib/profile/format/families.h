/*
 * Which locks are one row. Those of one name are. So are those of one kind that lie in the same
 * variable, or in none, and that were initialised by the same code. Where that is unknown, they
 * must have had a holder and a waiter in common.
 */
#ifndef SPK_PROFILE_FAMILIES_H
#define SPK_PROFILE_FAMILIES_H

#include "arena.h"
#include "recording.h"

/* What only symbols can tell. */
struct knowledge {
    void *context;

    /* Where the variable that holds a place starts, or 0. */
    place_t (*variable_at)(void *context, place_t place);

    /* A hash of the code that called the lock's wrappers. NULL if there are no samples. */
    uint64_t (*code_of)(void *context, const struct stack_record *stack);
};

/*
 * For each lock record, one record that stands for its family. The recording must be a checked
 * copy. NULL for want of memory.
 */
uint32_t *spk_find_families(const struct recording *recording, const struct knowledge *knowledge,
                            struct arena *arena);

/* The same for all records of one lock, such as those of the processes that share it. */
uint64_t spk_identity_of(const struct recording *recording, uint32_t lock);

#endif
