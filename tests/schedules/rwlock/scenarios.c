/*
 *   R  reads                                     W  writes
 *   Y  tries to read                             T  tries to write
 *   E  reads, with a deadline                    D  writes, with a deadline
 *   F  reads, with a slot in another row         Z  writes, given no time
 *   M  locks as R, and unlocks as F
 *   N  reads with the next slot, and meanwhile tries to read again
 *   A  reads twice over                          U  the same, but its note is lost
 *   H  the same, and leaves a stale note
 *   S  reads once, with a stale note
 *   K  reads, and never unlocks
 *
 * In 3-reopened, N opens the table again after the second writer has found it closed.
 */
#include "scenario.h"

#define ALL UNBOUNDED

#define SLOTTED  (BUFFERED | OPEN_TABLE)
#define DRAINING (DRAIN_PARKED | READ_THROUGH_MUTEX | WOKEN)
#define SWEEPING (READ_IN_SLOT | GATHERED)

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-count",        NATIVE,  "RW WR",   1, 0,                      ALL, 1, ANY,    DRAINING | READ_TOGETHER},
    {"2-alone",        PRIVATE, "RW WR",   2, BUFFERED | ALONE,       ALL, 0, 0,      DRAINING},
    {"2-slots",        PRIVATE, "NR WW",   0, SLOTTED,                ALL, 1, ANY,    DRAINING | SWEEPING},
    {"2-try",          NATIVE,  "YT TR",   0, BUFFERED,               ALL, 1, ANY,    BUSY},
    {"2-try-slots",    PRIVATE, "RY TT",   0, SLOTTED,                ALL, 1, ANY,    BUSY | SWEEPING},
    {"2-timed",        NATIVE,  "ED ZE",   1, BUFFERED,               ALL, 1, ANY,    GAVE_UP},
    {"2-evict",        NATIVE,  "RTR W",   0, BUFFERED,               ALL, 2, TIMES,  EVICTED_WRITER},
    {"2-sleeps",       PRIVATE, "RW WR",   0, BUFFERED | SLEEPS_ONLY, ALL, 1, ANY,    SLEPT},
    {"2-nested",       NATIVE,  "A WW",    0, BUFFERED,               ALL, 1, ANY,    DRAIN_PARKED},
    {"2-nested-slots", PRIVATE, "A WW",    0, SLOTTED,                ALL, 0, 0,      DRAIN_PARKED | SWEEPING},
    {"2-stale-note",   PRIVATE, "HA WW",   0, BUFFERED,               ALL, 0, 0,      DRAIN_PARKED},
    {"2-lost-note",    NATIVE,  "U W",     0, BUFFERED,               ALL, 1, ANY,    STEPPED_BACK},
    {"2-stale-slot",   PRIVATE, "RR NT",   0, BUFFERED | STALE_SLOT,  ALL, 0, 0,      READ_IN_SLOT},
    {"2-processes",    SHARED,  "RW | WR", 0, 0,                      ALL, 1, SLEEPS, DRAINING},
    {"port-count",     PRIVATE, "R W",     0, BUFFERED,               ALL, 1, ANY,    READ_THROUGH_MUTEX | WOKEN},
    {"port-crowd",     PRIVATE, "R R W",   0, BUFFERED,               3,   0, 0,      READ_TOGETHER | WOKEN},
    {"port-behind",    PRIVATE, "K D R",   0, BUFFERED,               3,   0, 0,      READ_THROUGH_MUTEX},
    {"port-gives-up",  PRIVATE, "K D R",   0, BUFFERED,               1,   1, TIMES,  GAVE_UP},
    {"port-processes", SHARED,  "R | W",   0, BUFFERED,               3,   0, 0,      PARKED},

    {"3-readers",      NATIVE,  "R R W",   1, BUFFERED,               4,   1, SLEEPS, DRAINING | READ_TOGETHER},
    {"3-writers",      NATIVE,  "R W W",   1, BUFFERED,               4,   1, SLEEPS, DRAINING},
    {"3-starving",     PRIVATE, "RR W W",  0, BUFFERED | STARVING,    4,   0, 0,      DRAINING | HANDOFF},
    {"3-one-slot",     PRIVATE, "R R W",   0, SLOTTED,                5,   0, 0,      DRAINING | SWEEPING},
    {"3-moved",        PRIVATE, "M F W",   0, SLOTTED,                5,   0, 0,      DRAINING | SWEEPING},
    {"3-reopened",     PRIVATE, "Y N WW",  0, SLOTTED,                5,   0, 0,      SWEEPING},
    {"3-shared-slot",  PRIVATE, "M YY TW", 0, SLOTTED,                4,   0, 0,      SWEEPING | BUSY},
    {"3-try",          PRIVATE, "Y T W",   0, SLOTTED,                4,   1, TIMES,  BUSY},
    {"3-behind",       NATIVE,  "K D R",   1, BUFFERED,               3,   1, TIMES,  GAVE_UP | DRAINING},
    {"3-timed",        NATIVE,  "R D E",   0, BUFFERED,               3,   2, TIMES,  GAVE_UP | DRAINING},
    {"3-evict",        PRIVATE, "RT W W",  0, BUFFERED | RESCUE,      3,   2, TIMES,  EVICTED_WRITER},
    {"3-stepped-back", PRIVATE, "R W W",   2, BUFFERED | ALONE,       3,   1, TIMES,  DRAINING},
    {"3-vanished",     NATIVE,  "RR W W",  0, BUFFERED | RESCUE,      3,   1, DEATH,  RESCUED | EVICTED_WRITER},
    {"3-vanished-try", PRIVATE, "RT W Y",  0, SLOTTED | RESCUE,       3,   1, DEATH,  DIED | EVICTED_WRITER},

    {"4-mixed",        PRIVATE, "R F W W", 0, SLOTTED,                3,   0, 0,      DRAINING | SWEEPING},
    {"4-slots",        PRIVATE, "M N Y W", 0, SLOTTED,                3,   0, 0,      DRAINING | SWEEPING},
    {"4-timed",        NATIVE,  "R R D W", 0, BUFFERED,               2,   1, TIMES,  DRAINING | GAVE_UP},

    {"weak-count",     NATIVE,  "RW WR",   0, BUFFERED | WEAK,        ALL, 0, 0,      DRAINING},
    {"weak-slots",     PRIVATE, "RR WW",   0, SLOTTED | WEAKER,       4,   0, 0,      DRAINING | SWEEPING},
    {"weak-nested",    PRIVATE, "S WR W",  0, BUFFERED | WEAK,        2,   0, 0,      DRAIN_PARKED},
    {"weak-reopened",  PRIVATE, "Y WWN",   0, SLOTTED | WEAK,         ALL, 0, 0,      SWEEPING},
    {"weak-one-slot",  PRIVATE, "R R W",   0, SLOTTED | WEAK,         3,   0, 0,      DRAINING | SWEEPING},
    {"weak-moved",     PRIVATE, "M F W",   0, SLOTTED | WEAK,         3,   0, 0,      DRAINING | SWEEPING},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
