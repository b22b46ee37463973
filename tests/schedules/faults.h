/*
 * Makes a flag of each row of FAULTS(ROW), and sets the one that PLANTED_FAULT in the environment
 * names. Each fault wraps a function that the library calls, so one whose function has gone is no
 * longer caught, and faults.sh says so.
 */
#ifndef SCHEDULES_FAULTS_H
#define SCHEDULES_FAULTS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(fault) static bool fault;
#define PLANT(fault)   fault = chosen && strcmp(chosen, #fault) == 0;
FAULTS(DECLARE)

/* At start, since getenv() and strcmp() would use the fiber's small stack. */
__attribute__((constructor)) static void plant(void)
{
    const char *chosen = getenv("PLANTED_FAULT");
    FAULTS(PLANT)
}

#endif
