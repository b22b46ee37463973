/*
 *   W  takes a token, waiting for one      I  gives one and signals       G  gives one
 *   D  the same, with a deadline           B  gives plenty, broadcasts    M  gives plenty
 *   O  waits once, and then signals        Y  B, and then destroys
 *   P  I, and then waits once              Q  P, with a deadline
 *
 * Those hold the mutex. These do not: S signals, A broadcasts, and X destroys.
 */
#include "scenario.h"

#define ALL UNBOUNDED

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-inside",         NATIVE,  "WW II",     1, 0,                      ALL, 1, SLEEPS, WOKEN | SPIN_WON},
    {"2-outside",        NATIVE,  "WW GSGS",   1, BUFFERED,               ALL, 1, ANY,    WOKEN | SPIN_WON},
    {"2-timed",          NATIVE,  "DD GS",     1, BUFFERED,               ALL, 1, ANY,    GAVE_UP | WAITED_OUT},
    {"2-latecomer",      NATIVE,  "W Q",       1, BUFFERED,               ALL, 1, ANY,    GAVE_UP},
    {"2-destroy",        NATIVE,  "W BX",      1, BUFFERED,               ALL, 1, ANY,    DESTROY_WAITED},
    {"2-sleeps",         PRIVATE, "WW IGS",    1, BUFFERED | SLEEPS_ONLY, ALL, 1, ANY,    SLEPT},
    {"2-processes",      SHARED,  "WI | IW",   1, BUFFERED,               ALL, 1, SLEEPS, WOKEN},
    {"port-signal",      PRIVATE, "W GS",      0, BUFFERED,               4,   1, ANY,    WOKEN},
    {"port-timed",       PRIVATE, "W D I",     0, BUFFERED,               1,   1, TIMES,  GAVE_UP},
    {"port-destroy",     PRIVATE, "W W BX",    0, BUFFERED,               2,   0, 0,      DESTROY_WAITED},
    {"port-processes",   SHARED,  "W | GS",    0, BUFFERED,               3,   0, 0,      PARKED},

    {"3-inside",         NATIVE,  "W W II",    1, BUFFERED,               2,   1, SLEEPS, WOKEN},
    {"3-outside",        NATIVE,  "W W GSGS",  1, BUFFERED,               3,   1, SLEEPS, WOKEN},
    {"3-latecomer",      NATIVE,  "W GS P",    1, BUFFERED,               3,   0, 0,      WOKEN},
    {"3-relay",          NATIVE,  "W GS O",    1, BUFFERED,               3,   0, 0,      WOKEN},
    {"3-timed",          NATIVE,  "W D I",     1, BUFFERED,               2,   1, TIMES,  GAVE_UP},
    {"3-timed-outside",  NATIVE,  "W D GS",    0, BUFFERED,               3,   1, TIMES,  GAVE_UP},
    {"3-broadcast",      NATIVE,  "W W MA",    1, BUFFERED,               3,   1, ANY,    WOKEN_TOGETHER},
    {"3-destroy",        NATIVE,  "W D BX",    0, BUFFERED,               3,   1, ANY,    DESTROY_WAITED | GAVE_UP},
    {"3-destroy-inside", NATIVE,  "W W Y",     1, BUFFERED,               2,   1, SLEEPS, WOKEN_TOGETHER},
    {"3-forked",         PRIVATE, "W W IGS",   1, BUFFERED | FORKED,      2,   1, SLEEPS, WOKEN},
    {"3-unseen",         PRIVATE, "W W SIGS",  1, BUFFERED | FORKED | UNSEEN, 2, 1, SLEEPS, WOKEN},
    {"3-unseen-timed",   PRIVATE, "W D SGS",   0, BUFFERED | FORKED | UNSEEN, 3, 1, TIMES, GAVE_UP},
    {"3-death",          SHARED,  "W | W I",   1, BUFFERED | RESCUE,      3,   1, DEATH,  DIED | WOKEN},
    {"3-death-destroy",  SHARED,  "W | W BX",  0, BUFFERED | RESCUE,      3,   1, DEATH,  DIED | DESTROY_WAITED},

    {"4-signals",        PRIVATE, "W W GS GS", 0, BUFFERED,               3,   0, 0,      WOKEN},
    {"4-mixed",          PRIVATE, "W W GS MA", 0, BUFFERED,               3,   0, 0,      WOKEN_TOGETHER},
    {"4-latecomer",      PRIVATE, "W GS GS P", 0, BUFFERED,               3,   0, 0,      WOKEN},
    {"4-timed",          PRIVATE, "W D GS O",  0, BUFFERED,               2,   1, TIMES,  GAVE_UP},

    {"weak-destroy",     NATIVE,  "W BX",      1, BUFFERED | WEAK,        ALL, 0, 0,      DESTROY_WAITED},
    {"weak-signal",      NATIVE,  "W GS",      1, BUFFERED | WEAKER,      ALL, 0, 0,      WOKEN},
    {"weak-latecomer",   PRIVATE, "W GS P",    0, BUFFERED | WEAK,        3,   0, 0,      WOKEN},
    {"weak-signals",     PRIVATE, "W W GSGS",  0, BUFFERED | WEAK,        2,   0, 0,      WOKEN},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
