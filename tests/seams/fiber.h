/* Cooperative threads on stacks that the caller supplies. A switch makes no system call. */
#ifndef TESTS_FIBER_H
#define TESTS_FIBER_H

#include <stddef.h>

/* All of a suspended fiber, registers included, lies between here and the top of its stack. */
struct fiber {
    void *stack_pointer;
};

/* The first switch to the fiber calls `entry`, which must never return. */
void fiber_prepare(struct fiber *fiber, void *stack, size_t size, void (*entry)(void));

/* Suspends the caller into `from`, which needs no preparing, and resumes `to`. */
void fiber_switch(struct fiber *from, const struct fiber *to);

#endif
