#include "scenario.h"

#define ALL   UNBOUNDED
#define PLAIN (PRIVATE | PRELOADED) /* the kinds that a plain store can release */

#define PARKING  (SPIN_WON | SPIN_SPENT | PARKED | WOKEN)
#define WATCHING (PLAIN_RELEASE | MARK_WIPED | RACE_TIMED_OUT | FENCED | FENCE_REFUSED)

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-lock",       PLAIN,     "LL LL",     2, 0,              ALL, 2, ANY,    PARKING | WATCHING | KEPT},
    {"2-lock",       SHARED,    "LL LL",     2, 0,              ALL, 2, ANY,    PARKING | KEPT},
    {"2-try",        ANY_KIND,  "TL LT",     1, OVERDUE,        ALL, 2, ANY,    BUSY | KEPT},
    {"2-timed",      NATIVE,    "DL ZD",     1, 0,              ALL, 2, ANY,    PARKING | GAVE_UP},
    {"2-patient",    NATIVE,    "LD L",      1, PATIENT,        ALL, 2, ANY,    PARKING | GAVE_UP},
    {"2-patient",    PRELOADED, "LL L",      1, PATIENT,        ALL, 2, ANY,    PARKING | KEPT},
    {"2-hints",     ANY_KIND,  "LL LL",     1, HINTS_STEPS,   ALL, 1, ANY,    PARKING},
    {"2-no-fence",   PLAIN,     "LL LL",     1, NO_FENCE,       ALL, 2, ANY,    PARKING},
    {"2-naps",       ANY_KIND,  "LL LL",     1, NAPS,           ALL, 2, ANY,    NAPPED | KEPT},
    {"2-no-parking", ANY_KIND,  "LL L",      1, NO_PARKING,     ALL, 2, ANY,    SPIN_WON},
    {"2-misaligned", PRELOADED, "LL LL",     1, MISALIGNED,     ALL, 2, ANY,    NAPPED},
    {"2-processes",  SHARED,    "LL | LD",   1, 0,              ALL, 2, ANY,    PARKING},
    {"2-processes",  PRELOADED, "LL | LL",   1, RESCUE,         ALL, 2, ANY,    PARKING | RESCUED},
    {"2-mappings",   SHARED,    "LL / LL",   1, 0,              ALL, 1, ANY,    PARKING},
    {"2-mappings",   PRELOADED, "LL / LL",   1, RESCUE,         ALL, 1, ANY,    PARKING | RESCUED},
    {"2-libc",       PRELOADED, "LL XF",     1, RESCUE,         ALL, 3, ANY,    RESCUED},

    {"3-any-order",  ANY_KIND,  "L L L",     0, 0,              ALL, 1, ANY,    WOKEN | KEPT},
    {"3-lock",       ANY_KIND,  "L L L",     1, 0,              3,   2, ANY,    PARKING | KEPT_TIMED_OUT},
    {"3-relock",     ANY_KIND,  "LL LL L",   0, 0,              3,   1, SLEEPS, WOKEN_AT_FRONT},
    {"3-reserve",    ANY_KIND,  "LL L L",    0, 0,              3,   2, TIMES,  KEPT_TIMED_OUT},
    {"3-try",        ANY_KIND,  "LT L L",    0, OVERDUE,        3,   1, SLEEPS, BUSY | KEPT},
    {"3-timed",      NATIVE,    "L D L",     0, 0,              3,   2, ANY,    GAVE_UP},
    {"3-barged",     NATIVE,    "LL D L",    0, 0,              3,   1, ANY,    GAVE_UP},
    {"3-impatient",  NATIVE,    "L Z L",     0, OVERDUE,        3,   2, SLEEPS, GAVE_UP},
    {"3-withdraw",   NATIVE,    "L D L",     1, OVERDUE,        3,   1, TIMES,  GAVE_UP | KEPT},
    {"3-aside",      ANY_KIND,  "LL L L",    0, STEPS_ASIDE,    3,   1, ANY,    NAPPED | WOKEN},
    {"3-switch",     PLAIN,     "LL L +-",   0, ATOMIC_RELEASE, 3,   2, ANY,    WATCHING},
    {"3-death",      ANY_KIND,  "LL L L",    1, RESCUE,         3,   1, DEATH,  RESCUED},
    {"3-dead-turn",  ANY_KIND,  "L L L",     1, RESCUE,         3,   2, DEATH | TIME_JUMP, KEPT_TIMED_OUT},
    {"3-processes",  SHARED,    "L D | L",   1, 0,              3,   1, ANY,    PARKING},
    {"3-processes",  PRELOADED, "L L | L",   0, RESCUE,         3,   1, ANY,    RESCUED},
    {"3-no-fence",   PRELOADED, "LL L | L",  0, NO_FENCE,       3,   1, ANY,    WOKEN},
    {"3-libc",       PRELOADED, "L L XF",    0, RESCUE,         3,   1, SLEEPS, RESCUED},

    {"4-lock",       ANY_KIND,  "L L L L",   0, 0,              3,   1, SLEEPS, WOKEN},
    {"4-crowd",      ANY_KIND,  "L L L L",   2, TWO_SEATS,      3,   0, 0,      NAPPED | WOKEN},
    {"4-mixed",      NATIVE,    "L D L T",   0, 0,              2,   1, TIMES,  GAVE_UP | BUSY | KEPT},
    {"4-collide",    PLAIN,     "L L l l",   0, 0,              3,   1, TIMES,  COLLIDED},
    {"4-both-kept",  PLAIN,     "L L l l",   0, OVERDUE,        3,   0, 0,      COLLIDED | KEPT},
    {"4-guest",      PLAIN,     "L L L w",   0, 0,              3,   1, SLEEPS, COLLIDED | MARK_WIPED},
    {"4-processes",  SHARED,    "L L | L D", 0, 0,              3,   1, ANY,    GAVE_UP | KEPT},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
