#include "scenario.h"

#define ALL UNBOUNDED

#define PARKING  (SPIN_WON | SPIN_SPENT | PARKED | WOKEN)
#define WATCHING (UNLOCKED_RELEASE | FLAG_WIPED | RACE_TIMED_OUT | STORE_OUTWAITED)
#define IN_TABLE (PRIVATE | PRELOADED) /* the kinds whose spinners are in the table */

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-lock",       ANY_KIND,  "LL LL",     1, 0,              ALL, 2, ANY,    PARKING | WATCHING | HANDOFF},
    {"2-alone",      ANY_KIND,  "LL LL",     2, ALONE,          ALL, 1, ANY,    PARKING},
    {"2-try",        ANY_KIND,  "TL LT",     1, STARVING,       ALL, 1, ANY,    BUSY | HANDOFF},
    {"2-timed",      NATIVE,    "DL ZD",     1, 0,              ALL, 1, ANY,    PARKING | GAVE_UP},
    {"2-buffered",   ANY_KIND,  "LL LL",     1, BUFFERED,       ALL, 2, ANY,    PARKING},
    {"2-sleeps",     ANY_KIND,  "LL LL",     1, SLEEPS_ONLY,    ALL, 1, ANY,    SLEPT | HANDOFF},
    {"2-no-parking", ANY_KIND,  "LL L",      1, NO_PARKING,     ALL, 1, ANY,    SPIN_WON},
    {"2-misaligned", PRELOADED, "LL LL",     1, MISALIGNED,     ALL, 1, ANY,    SLEPT},
    {"2-processes",  SHARED,    "LL | D",    1, 0,              ALL, 2, ANY,    PARKING | WATCHING},
    {"2-processes",  PRELOADED, "LL | LL",   1, 0,              ALL, 2, ANY,    PARKING | WATCHING},
    {"2-mappings",   SHARED | PRELOADED, "LL / LL", 1, 0,       ALL, 1, ANY,    PARKING},
    {"2-libc",       PRELOADED, "LL XF",     1, RESCUE,         ALL, 2, ANY,    RESCUED},
    {"2-release",    SHARED,    "LL | RR",   1, ATOMIC_RELEASE, ALL, 2, SLEEPS | TIME_JUMP, PARKING | HANDOFF},
    {"2-release-unlocked", SHARED, "LL | RR", 1, RESCUE,        ALL, 1, SLEEPS, PARKING | RACE_TIMED_OUT},

    {"3-any-order",  ANY_KIND,  "L L L",     0, 0,              ALL, 1, ANY,    WOKEN | HANDOFF},
    {"3-lock",       ANY_KIND,  "L L L",     1, 0,              3,   1, ANY,    PARKING | DELEGATED},
    {"3-two-slots",  ANY_KIND,  "L L L",     1, TWO_SLOTS,      3,   1, SLEEPS, PARKING | DELEGATED},
    {"3-relock",     ANY_KIND,  "LL LL L",   0, 0,              3,   1, SLEEPS, WOKEN_AT_FRONT},
    {"3-handoff",    ANY_KIND,  "LL L L",    0, 0,              3,   2, TIMES,  HANDOFF_TIMED_OUT},
    {"3-try",        ANY_KIND,  "LT L L",    0, STARVING,       3,   1, SLEEPS, BUSY | HANDOFF},
    {"3-timed",      NATIVE,    "L D L",     0, 0,              3,   2, ANY,    GAVE_UP},
    {"3-timed-spin", NATIVE,    "L D L",     1, 0,              3,   1, TIMES,  GAVE_UP | DELEGATED},
    {"3-barged",     NATIVE,    "LL D L",    0, 0,              3,   1, ANY,    GAVE_UP},
    {"3-impatient",  NATIVE,    "L Z L",     0, STARVING,       3,   2, SLEEPS, GAVE_UP},
    {"3-withdraw",   NATIVE,    "L D L",     1, STARVING,       3,   1, TIMES,  GAVE_UP | HANDOFF},
    {"3-switch",     ANY_KIND,  "LL L +-",   0, ATOMIC_RELEASE, 3,   2, ANY,    WATCHING},
    {"3-death",      ANY_KIND,  "LL L L",    1, RESCUE,         2,   1, DEATH,  RESCUED},
    {"3-dead-turn",  ANY_KIND,  "L L L",     0, RESCUE | STARVING, 3, 1, DEATH, HANDOFF_TIMED_OUT},
    {"3-processes",  SHARED,    "L D | L",   1, 0,              3,   1, ANY,    PARKING},
    {"3-processes",  PRELOADED, "L L | L",   1, 0,              3,   1, SLEEPS, PARKING},
    {"3-libc",       PRELOADED, "L L XF",    0, RESCUE,         3,   1, SLEEPS, RESCUED},
    {"3-release",    SHARED,    "L L | R",   1, ATOMIC_RELEASE, 3,   1, TIMES,  PARKING | DELEGATED},
    {"3-release-starving", SHARED, "L | R R", 1, ATOMIC_RELEASE | STARVING, 3, 0, 0, HANDOFF},

    {"4-lock",       ANY_KIND,  "L L L L",   0, 0,              2,   1, SLEEPS, WOKEN},
    {"4-crowd",      ANY_KIND,  "L L L L",   1, 0,              2,   0, 0,      DELEGATED | WOKEN},
    {"4-two-slots",  ANY_KIND,  "L L L L",   1, TWO_SLOTS,      2,   0, 0,      DELEGATED | WOKEN},
    {"4-mixed",      NATIVE,    "L D L T",   0, 0,              2,   1, TIMES,  GAVE_UP | BUSY | HANDOFF},
    {"4-collide",    IN_TABLE,  "L L l l",   1, 0,              3,   0, 0,      COLLIDED},
    {"4-handoffs",   PRELOADED, "L L l l",   0, STARVING,       3,   0, 0,      COLLIDED | HANDOFF},
    {"4-processes",  SHARED,    "L L | L D", 0, 0,              2,   1, ANY,    GAVE_UP | HANDOFF},

    {"weak-lock",    ANY_KIND,  "LT L",      1, WEAK | ALONE,   ALL, 1, TIMES,  PARKING | HANDOFF | BUSY},
    {"weak-crowd",   ANY_KIND,  "L L L",     1, WEAK,           3,   0, 0,      PARKING | DELEGATED},
    {"weak-init",    PRELOADED, "I L",       0, WEAK | RESCUE,  ALL, 0, 0,      RESCUED},
    {"weak-timed",   NATIVE,    "L D L",     0, WEAK,           2,   1, TIMES,  GAVE_UP},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
