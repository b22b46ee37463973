/* A signal handler that keeps its thread from running on. It orders no memory. */
#ifndef TESTS_STALL_H
#define TESTS_STALL_H

#include "tasks.h"
#include "timing.h"

static int is_stalled;

/* Returns once another thread has cleared the flag. */
static void stall(int number)
{
    (void)number;
    HINT(is_stalled, 1);
    AWAIT(!GLIMPSE(is_stalled));
}

#endif
