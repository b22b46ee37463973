/* A depth-first search of the scenario's states, which visits each once. */
#ifndef SCHEDULES_SEARCH_H
#define SCHEDULES_SEARCH_H

#include "machine.h"

#define LONGEST_SCHEDULE 1000

struct schedule {
    int cells; /* how many the search knew of, which decides what counts as a step */
    int length;
    struct move moves[LONGEST_SCHEDULE];
};

/*
 * Returns the number of states. Stops at a broken rule, leaving the schedule that broke it, or as
 * soon as it knows of `enough_cells`.
 */
size_t search(struct schedule *schedule, int enough_cells);

#endif
