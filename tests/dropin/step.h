/* Runs code one instruction at a time, by x86-64's trap flag. One thread at a time may do so. */
#ifndef TESTS_STEP_H
#define TESTS_STEP_H

#include <stdbool.h>

/* Also false under a sanitizer, whose instructions would be stepped too. */
bool can_step(void);

/* Calls `between` from a signal handler before each instruction, until stop_stepping(). */
void start_stepping(void (*between)(const void *instruction));
int stop_stepping(void); /* returns the number of steps */

/* What was stepped through last. */
struct cost {
    int instructions;
    int atomics; /* and fences, which cost as much */
    int system_calls;
    int clock_reads;
};

struct cost stepped_cost(void);

#endif
