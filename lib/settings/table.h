/*
 * Every setting, once. Storage, parsing, messages and printouts all expand these rows, and the
 * reference pages are tested against them.
 *
 *     ROW(name, default, what it accepts, meaning)
 *
 * A default is NEVER or below 2^31 (settings.h). schema.c defines the forms in the third column.
 */
#ifndef SPK_SETTINGS_TABLE_H
#define SPK_SETTINGS_TABLE_H

#include "base/arithmetic.h"

/* The largest time that a setting can have, short of NEVER. It leaves room for doubling. */
#define LONGEST_TIME (UINT64_C(365) * 24 * 3600 * SECOND)

/* What fits in a shared lock's word. */
#define MOST_SPINNERS 63U

/* clang-format off */
#define SETTINGS_TABLE(ROW) \
    ROW(SPIN_MIN, 100, TIME(0, SECOND), \
        "Least spin budget") \
    ROW(SPIN_MAX, 50 * MICROSECOND, TIME(0, SECOND), \
        "Greatest spin budget; 0 never spins") \
    ROW(ADAPT, 1, SWITCH, \
        "Learn each lock's budget; off fixes it at the maximum") \
    ROW(SPINNERS, 2 /* until auto is worked out */, COUNT_OR_AUTO(1, MOST_SPINNERS), \
        "Most waiters that spin on one lock") \
    ROW(FAIR_AFTER, MILLISECOND, TIME_OR_NEVER(0), \
        "Wait after which a waiter goes ahead of newcomers") \
    ROW(PARK, PARK_KERNEL, CHOICE("kernel", "sleep", "never"), \
        "How a waiter sleeps once it stops spinning") \
    ROW(RESCUE_AFTER, 100 * MILLISECOND, TIME_OR_NEVER(MILLISECOND), \
        "Safety timeout on parks") \
    ROW(MEMBARRIER, 1, SWITCH, \
        "Unlock without an atomic instruction on x86") \
    ROW(REPLACE, REPLACE_ALL, SET("spinlock", "mutex", "condition", "rwlock"), \
        "Kinds of lock that a preload replaces") \
    ROW(STUCK_AFTER, NEVER, TIME_OR_NEVER(MILLISECOND), \
        "Wait after which a lock is reported as stuck") \
    ROW(STUCK_ACTION, STUCK_WARN, CHOICE("warn", "abort"), \
        "Whether a stuck lock's waiter waits on or dumps core") \
    ROW(REPORT, 0, DESTINATION, \
        "Where the contention report goes") \
    ROW(REPORT_EVERY, NEVER, TIME_OR_NEVER(MILLISECOND), \
        "Interval between reports while the program runs") \
    ROW(VERBOSE, 0, SWITCH, \
        "Print the settings at start and the counters at exit") \
    ROW(STRICT, 0, SWITCH, \
        "End the program at start if a setting is bad")
/* clang-format on */

/* Each in the order of its CHOICE. */
enum park_mode {
    PARK_KERNEL,
    PARK_SLEEP,
    PARK_NEVER
};

enum stuck_action {
    STUCK_WARN,
    STUCK_ABORT
};

/* One bit for each member of its SET, in that order. */
enum replaced_kind {
    REPLACE_SPINLOCK = 1,
    REPLACE_MUTEX = 2,
    REPLACE_CONDITION = 4,
    REPLACE_RWLOCK = 8,
    REPLACE_ALL = 15
};

#endif
