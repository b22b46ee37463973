#include "scenario.h"

#define ALL UNBOUNDED

#define PARKING  (SPIN_WON | SPIN_SPENT | PARKED | WOKEN)
#define WATCHING (PLAIN_RELEASE | MARK_WIPED | RACE_TIMED_OUT | FENCED)

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options, preemptions, disturbances, of what sorts, paths */
    {"2-lock", ANY_KIND, "LL LL", 2, 0, ALL, 2, ALL_BUT_DEATH, PARKING | WATCHING | FENCE_REFUSED | KEPT | WOKEN_AT_FRONT},
    {"2-try", ANY_KIND, "TL LT", 1, OVERDUE, ALL, 2, ALL_BUT_DEATH, BUSY | KEPT},
    {"2-timed", NATIVE, "DL ZD", 1, 0, ALL, 2, ALL_BUT_DEATH, GAVE_UP | PARKING},
    {"2-advice", ANY_KIND, "LL LL", 1, ADVICE_STEPS, ALL, 1, ALL_BUT_DEATH, PARKING},
    {"2-atomic", PRIVATE | PRELOADED, "LL LL", 1, ATOMIC_RELEASE, ALL, 2, ALL_BUT_DEATH, PARKING},
    {"2-naps", ANY_KIND, "LL LL", 1, NAPS, ALL, 2, ALL_BUT_DEATH, NAPPED | KEPT},
    {"2-no-parking", ANY_KIND, "LL L", 1, NO_PARKING, ALL, 1, ALL_BUT_DEATH, SPIN_WON},
    {"2-misaligned", PRELOADED, "LL LL", 1, MISALIGNED, ALL, 2, ALL_BUT_DEATH, NAPPED},
    {"2-processes", SHARED, "LL | LD", 1, 0, ALL, 2, ALL_BUT_DEATH, PARKING},
    {"2-processes", PRELOADED, "LL | LL", 1, RESCUE, ALL, 2, ALL_BUT_DEATH, PARKING | RESCUED},
    {"2-mappings", PRELOADED, "LL / LL", 1, RESCUE, ALL, 1, ALL_BUT_DEATH, PARKING | RESCUED},
    {"2-libc", PRELOADED, "LL XF", 1, RESCUE, ALL, 2, ALL_BUT_DEATH, RESCUED},

    {"3-lock", ANY_KIND, "L L L", 1, 0, 3, 1, ALL_BUT_DEATH, PARKING | WATCHING},
    {"3-relock", ANY_KIND, "LL LL L", 0, 0, 3, 1, SLEEPS, WOKEN_AT_FRONT},
    {"3-reserve", ANY_KIND, "LL L L", 0, 0, 3, 2, TIME_JUMP | EARLY_TIMEOUT, KEPT},
    {"3-try", ANY_KIND, "LT L L", 0, OVERDUE, 3, 1, SLEEPS, BUSY | KEPT},
    {"3-timed", NATIVE, "L D L", 0, 0, 3, 2, ALL_BUT_DEATH, GAVE_UP},
    {"3-impatient", NATIVE, "L Z L", 0, OVERDUE, 3, 1, SLEEPS, GAVE_UP},
    {"3-switch", PRIVATE | PRELOADED, "LL L +-", 0, ATOMIC_RELEASE, 3, 1, EARLY_TIMEOUT | REFUSAL, PLAIN_RELEASE},
    {"3-death", ANY_KIND, "LL L L", 1, RESCUE, 2, 1, DEATH, RESCUED},
    {"3-death-overdue", ANY_KIND, "LL L L", 0, RESCUE | OVERDUE, 2, 1, DEATH, RESCUED},
    {"3-processes", SHARED, "L D | L", 1, 0, 3, 1, ALL_BUT_DEATH, PARKING},
    {"3-processes", PRELOADED, "L L | L", 0, RESCUE, 3, 1, ALL_BUT_DEATH, RESCUED},
    {"3-processes-atomic", PRELOADED, "LL L | L", 0, ATOMIC_RELEASE, 3, 1, ALL_BUT_DEATH, WOKEN},
    {"3-libc", PRELOADED, "L L XF", 0, RESCUE, 3, 1, SLEEPS, RESCUED},

    {"4-lock", ANY_KIND, "L L L L", 0, 0, 2, 1, SLEEPS, WOKEN},
    {"4-mixed", NATIVE, "L D L T", 0, 0, 2, 1, EARLY_TIMEOUT | TIME_JUMP, GAVE_UP | BUSY | KEPT},
    {"4-collide", PRIVATE | PRELOADED, "L L l l", 0, 0, 3, 1, EARLY_TIMEOUT, COLLIDED},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
