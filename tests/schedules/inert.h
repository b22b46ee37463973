/*
 * Included before every source. It stands in for the parts of the library that only look on, and
 * sets the constants that would make a spin last many steps.
 */
#ifndef SCHEDULES_INERT_H
#define SCHEDULES_INERT_H

#include "diag/counters.h"
#include "orderings.h"
#include "wait/tuning.h"

#define CLOCK_POLL  (10 * MICROSECOND) /* what a pause between two readings of the clock takes */
#define CLOCK_STALL (20 * MILLISECOND)

extern int brief_polls, lone_pauses;

#undef BRIEF_POLLS
#undef LONE_STEPS
#undef LONGEST_GAP
#undef CONGESTED_GAP
#undef ROOM_FOR_WOKEN
#undef LEAVING_TAKES
#define BRIEF_POLLS    brief_polls
#define LONE_STEPS     lone_pauses
#define LONGEST_GAP    CLOCK_POLL
#define CONGESTED_GAP  0
#define ROOM_FOR_WOKEN (setting(SETTING_SPINNERS) - 1) /* so that some are refused */
#define LEAVING_TAKES  (3 * CLOCK_STALL)

#define SPK_DIAG_H

struct observation {
    char unused;
};

struct stuck_watch {
    char unused;
};

struct win {
    char unused;
};

/* Uses its arguments without evaluating them, which the analyser would take for dead stores. */
int inert(int first, ...);
#ifdef __clang_analyzer__
#define INERT(...) ((void)inert(0, __VA_ARGS__))
#else
#define INERT(...) ((void)sizeof inert(0, __VA_ARGS__))
#endif

#define spk_stuck_check(...) (INERT(__VA_ARGS__), NEVER)

#define spk_stuck_begin(watch, lock, kind, ...) INERT(watch, lock, __VA_ARGS__)

#define diag_prepare_win(...) (INERT(__VA_ARGS__), (struct win){0})
#define observer()            0
#define diag_has_checkers()   0

#define spk_count               INERT
#define diag_settle_win         INERT
#define diag_acquired           INERT
#define diag_releasing          INERT
#define diag_forget             INERT
#define observer_lock_made      INERT
#define observer_wait_begins    INERT
#define observer_wait_ends      INERT
#define observer_releasing      INERT
#define spk_checkers_acquire    INERT
#define spk_checkers_exempt     INERT
#define spk_checkers_release    INERT
#define spk_owner_forget        INERT
#define spk_stuck_forget_holder INERT
#define stuck_end               INERT

#endif
