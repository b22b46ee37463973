/* "Speed recovers", judged by what an idle lock executes instead of by a clock. */
#ifndef TESTS_FULL_SPEED_H
#define TESTS_FULL_SPEED_H

#include "step.h"
#include "subject.h"
#include "timing.h"

#include <sys/syscall.h>

static inline struct cost cost_of_a_pair(subject_t *lock)
{
    start_stepping(NULL);
    take(lock);
    release(lock);
    stop_stepping();
    return stepped_cost();
}

static inline int atomics_allowed(void)
{
    return RELEASES_UNLOCKED ? 1 : 2;
}

static inline void check_full_speed(subject_t *lock)
{
    check_idle(lock);
    if (!can_step())
        return;
    /* A shared lock's word counts a vanished spinner until a release finds that it has expired. And
     * about a thousand releases after a collision are atomic. */
    if (cost_of_a_pair(lock).atomics > atomics_allowed()) {
        for (int i = 0; i < 1100; i++) {
            if (i < 100)
                sleep_ns(MS(1));
            take(lock);
            release(lock);
        }
    }
    const struct cost cost = cost_of_a_pair(lock);
    CHECK(cost.atomics >= 1);
    CHECK(cost.atomics <= atomics_allowed());
    CHECK_EQUAL(cost.system_calls + cost.clock_reads, 0);
}

#endif
