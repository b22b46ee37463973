/* Cache lines, behind the hooks of seams.h. */
#ifndef MODEL_MEMORY_H
#define MODEL_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

#define LINE_SIZE 64

/* The lines that all processes share. */
enum shared_line {
    LOCK_LINE,
    KERNEL_LINE, /* the kernel's own lock on the futex queue */
    SHARED_LINES
};

/* How often a line has moved or been copied between cores. */
extern uint64_t line_transfers;

/* Its address is the same in every run. */
volatile uint32_t *shared_line(enum shared_line index);

/* Gives each thread its own copy of all other memory, which makes it a process. */
void memory_separate_threads(void);

/*
 * Stands for reading a cached cell over and over: returns when the cell's line is written or taken
 * away, or after `longest`. It spares the model an event for each read.
 */
void memory_poll(const volatile uint32_t *cell, uint32_t value, uint64_t longest);

#endif
