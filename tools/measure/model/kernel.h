/* The model's back end for lib/os/os.h: futexes, with their costs. */
#ifndef MODEL_KERNEL_H
#define MODEL_KERNEL_H

#include <stdint.h>

/* How often a thread has given up its CPU to wait. */
extern uint64_t sleeps;

#endif
