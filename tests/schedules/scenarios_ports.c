/* For PA-RISC's word and the wait queue, which take many more steps. Neither has the fence. */
#include "scenario.h"

#define ALL UNBOUNDED

/* PA-RISC reorders no more than the store buffers do. */
#ifdef ARCH_ONLY_LOADS_AND_CLEARS
#define PORT_ORDER 0
#else
#define PORT_ORDER WEAK
#endif

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-lock",      NATIVE,  "LL L",    0, BUFFERED,           ALL, 1, ANY,    WOKEN | HANDOFF},
    {"2-spin",      NATIVE,  "L L",     1, BUFFERED,           ALL, 1, ANY,    SPIN_WON | SPIN_SPENT},
    {"2-try",       PRIVATE, "LT L",    0, BUFFERED | STARVING, ALL, 1, SLEEPS, BUSY | HANDOFF},
    {"2-timed",     NATIVE,  "L D",     0, BUFFERED,           ALL, 2, ANY,    GAVE_UP},
    {"2-processes", SHARED,  "LL | L",  0, BUFFERED,           ALL, 1, ANY,    PARKED},
    {"2-mappings",  SHARED,  "LL / L",  0, BUFFERED,           ALL, 1, SLEEPS, WOKEN},
    {"3-lock",      NATIVE,  "L L L",   0, BUFFERED,           2,   1, ANY,    WOKEN},
    {"3-relock",    PRIVATE, "LL L L",  0, BUFFERED,           2,   0, 0,      WOKEN},
    {"3-try",       PRIVATE, "LT L L",  0, BUFFERED | STARVING, 2,   0, 0,      BUSY | HANDOFF},
    {"3-timed",     PRIVATE, "L D L",   0, BUFFERED,           2,   1, ANY,    GAVE_UP},
    {"3-death",     PRIVATE, "L L L",   0, BUFFERED | RESCUE,  2,   1, DEATH,  RESCUED},
    {"3-processes", SHARED,  "L | L L", 0, BUFFERED,           2,   0, 0,      PARKED},
    {"4-lock",      PRIVATE, "L L L L", 0, BUFFERED,           2,   0, 0,      WOKEN},
    {"4-collide",   PRIVATE, "L L l l", 0, BUFFERED,           3,   0, 0,      WOKEN},

    {"weak-lock",   PRIVATE, "LL L",    0, BUFFERED | PORT_ORDER, ALL, 0, 0,   WOKEN},
    {"weak-crowd",  PRIVATE, "L L L",   0, BUFFERED | PORT_ORDER, 2,   0, 0,   WOKEN},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
