/*
 * Included before every source, in place of the parts of the library that only look on: the
 * counters and the two reports. Polling pace and stepping aside are the scenario's choice.
 */
#ifndef SCHEDULES_INERT_H
#define SCHEDULES_INERT_H

#define SPK_COUNTERS_H
#define SPK_OBSERVER_H
#define SPK_OWNERS_H
#define SPK_PACE_H
#define SPK_STUCK_H
#define SPK_TURN_H

struct observation {
    char unused;
};

/* Uses its arguments without evaluating them. */
int inert(int first, ...);
#define INERT(...) ((void)sizeof inert(0, __VA_ARGS__))

extern int polls_patiently, steps_aside;

#define spk_count(counter)       ((void)0)
#define spk_pace_is_patient(...) (INERT(__VA_ARGS__), polls_patiently)
#define turn_is_over(...)        (INERT(__VA_ARGS__), steps_aside)
#define turn_note_wait           INERT
#define spk_stuck_check(...)     (INERT(__VA_ARGS__), NEVER)

#define observer_wait_begins INERT
#define observer_wait_ends   INERT
#define observer_releasing   INERT
#define observer_lock_gone   INERT
#define observer_lock_made   INERT
#define spk_owner_acquired   INERT
#define spk_owner_releasing  INERT
#define spk_pace_count_turn  INERT
#define spk_owner_forget     INERT

#endif
