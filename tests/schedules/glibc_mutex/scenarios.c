/*
 *   L  lock        D  timed lock, monotonic       F  glibc's lock and unlock
 *   T  trylock     W  timed lock, wall clock      B  lock, and glibc's unlock
 *                                                 C  glibc's relock, and unlock
 *
 * So BC is a condition wait. No scenario has the rescue on.
 */
#include "scenario.h"

#define ALL UNBOUNDED

#define PARKING (SPIN_WON | SPIN_SPENT | PARKED | WOKEN)

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-lock",       PRELOADED, "LL LL",   1, 0,                   ALL, 1, ANY,    PARKING | HANDOFF},
    {"2-glibc",      PRELOADED, "LL FF",   1, ALONE,               ALL, 2, ANY,    PARKING},
    {"2-condition",  PRELOADED, "BC LT",   1, STARVING,            ALL, 1, ANY,    BUSY | HANDOFF},
    {"2-timed",      PRELOADED, "WD FW",   1, 0,                   ALL, 1, ANY,    PARKING | GAVE_UP},

    {"3-any-order",  PRELOADED, "L L F",   0, BUFFERED,            ALL, 1, ANY,    WOKEN | HANDOFF},
    {"3-glibc",      PRELOADED, "LL F F",  1, BUFFERED,            4,   1, ANY,    PARKING},
    {"3-condition",  PRELOADED, "BC L L",  1, BUFFERED,            4,   1, SLEEPS, PARKING | DELEGATED},
    {"3-handoff",    PRELOADED, "LL L F",  0, BUFFERED | STARVING, 4,   1, TIMES,  HANDOFF_TIMED_OUT},
    {"3-timed",      PRELOADED, "L D F",   0, BUFFERED,            4,   2, ANY,    GAVE_UP},
    {"3-withdraw",   PRELOADED, "L D F",   1, BUFFERED | STARVING, 3,   1, TIMES,  GAVE_UP | HANDOFF},
    {"3-wall",       PRELOADED, "L W L",   1, BUFFERED | STARVING, 3,   1, TIMES,  GAVE_UP | HANDOFF},
    {"3-wall-glibc", PRELOADED, "L W F",   0, BUFFERED,            4,   2, SLEEPS, GAVE_UP},

    {"4-crowd",      PRELOADED, "L L L F", 1, BUFFERED,            3,   0, 0,      DELEGATED | WOKEN},
    {"4-mixed",      PRELOADED, "L D C F", 0, BUFFERED,            3,   1, TIMES,  GAVE_UP},

    {"weak-lock",    PRELOADED, "LT WF",   1, WEAK,                ALL, 0, 0,      PARKING},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
