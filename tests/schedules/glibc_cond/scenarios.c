/*
 *   W, V  take a token, waiting for one     I  gives one and signals     G  gives one
 *   D     the same, with a deadline         M  gives plenty              N  gives none
 *   F     the same, straight in glibc       Y  M, broadcasts and destroys
 *   O     the same, in the crowd
 *   C     waits, and is cancelled
 *
 * Those hold the mutex. These do not: S signals, A broadcasts, and X destroys. After G or N, one
 * wait may end.
 */
#include "scenario.h"

#define ALL UNBOUNDED

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-signal",       PRELOADED, "WW IGS",   1, 0,    ALL, 1, SLEEPS, WOKEN | SPIN_WON},
    {"2-timed",        PRELOADED, "D GS",     1, 0,    ALL, 1, TIMES,  GAVE_UP},
    {"2-broadcast",    PRELOADED, "W NA",     1, 0,    ALL, 0, 0,      WOKEN},
    {"2-destroy",      PRELOADED, "W MAX",    1, 0,    ALL, 0, 0,      DESTROY_WAITED},
    {"2-slotless",     PRELOADED, "O GS",     0, 0,    ALL, 1, SLEEPS, WOKEN},

    {"3-signal",       PRELOADED, "W V GS",   0, 0,    3,   0, 0,      WOKEN},
    {"3-signals",      PRELOADED, "W V IGS",  0, 0,    2,   0, 0,      WOKEN},
    {"3-glibc",        PRELOADED, "W F GSGS", 0, 0,    2,   0, 0,      WOKEN},
    {"3-slotless",     PRELOADED, "W O MAX",  0, 0,    3,   0, 0,      WOKEN},
    {"3-timed",        PRELOADED, "W D GS",   0, 0,    2,   1, TIMES,  GAVE_UP},
    {"3-cancelled",    PRELOADED, "W C GS",   0, 0,    3,   0, 0,      WOKEN},
    {"3-destroy",      PRELOADED, "W C Y",    0, 0,    3,   0, 0,      WOKEN},
    {"3-broadcast",    PRELOADED, "W V MAX",  0, 0,    3,   0, 0,      DESTROY_WAITED},

    {"4-signallers",   PRELOADED, "W V GS GS", 0, 0,   2,   0, 0,      WOKEN},
    {"4-crowd",        PRELOADED, "W V D MA", 0, 0,    2,   0, 0,      WOKEN},

    {"weak-signal",    PRELOADED, "WW GSGS",  0, WEAK, 3,   0, 0,      WOKEN},
    {"weak-slotless",  PRELOADED, "O GS",     0, WEAK, 3,   0, 0,      WOKEN},
    {"weak-cancelled", PRELOADED, "C Y",      0, WEAK, ALL, 0, 0,      NO_PATH},
    {"weak-destroy",   PRELOADED, "W MAX",    0, WEAK, ALL, 0, 0,      WOKEN},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
