/*
 *   R, S  read, each in a row of its own       B  reads, and unlocks in glibc     W  writes
 *   M     reads, and unlocks in another row    F  reads in glibc, and unlocks     T  tries to
 *
 * The table opens at every read that follows one in another row, or a write.
 */
#include "scenario.h"

#define ALL  UNBOUNDED
#define OPEN OPEN_TABLE
#define BOTH (READ_IN_SLOT | GATHERED)

/* clang-format off */
const struct scenario scenarios[] = {
    /* name, kinds, script, polls, options; preemptions, disturbances and their sorts; paths */
    {"2-opening",    PRELOADED, "RRS WW",  1, 0,           ALL, 0, 0, BOTH | WOKEN},
    {"2-open",       PRELOADED, "RM TW",   0, OPEN,        ALL, 0, 0, BOTH | WOKEN},
    {"2-glibc",      PRELOADED, "BFR WT",  0, OPEN,        ALL, 0, 0, BOTH},
    {"2-sweeping",   PRELOADED, "RRW SS",  0, 0,           ALL, 0, 0, BOTH},

    {"3-readers",    PRELOADED, "RR SS W", 0, OPEN,        3,   0, 0, BOTH | WOKEN},
    {"3-one-row",    PRELOADED, "RR F W",  0, OPEN,        4,   0, 0, BOTH | WOKEN},
    {"3-writers",    PRELOADED, "RM W T",  0, OPEN,        4,   0, 0, BOTH | WOKEN},
    {"3-opening",    PRELOADED, "RR SM W", 0, 0,           3,   0, 0, BOTH | WOKEN},

    {"4-reopening",  PRELOADED, "R SS W T", 0, OPEN,       3,   0, 0, BOTH},

    {"weak-open",    PRELOADED, "RR W",    0, OPEN | WEAK, ALL, 0, 0, BOTH},
    {"weak-opening", PRELOADED, "WS RR",   0, WEAK,        4,   0, 0, READ_IN_SLOT},
    {NULL, 0, NULL, 0, 0, 0, 0, 0, 0},
};
/* clang-format on */
