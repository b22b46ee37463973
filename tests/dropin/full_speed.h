/* "Speed recovers", judged by what an idle lock executes instead of by a clock. */
#ifndef TESTS_FULL_SPEED_H
#define TESTS_FULL_SPEED_H

#include "step.h"
#include "subject.h"

#include <sys/syscall.h>

static inline struct cost cost_of_a_pair(subject_t *lock)
{
    start_stepping(NULL);
    take(lock);
    release(lock);
    stop_stepping();
    return stepped_cost();
}

static inline int atomics_allowed(int sharing)
{
    const long private_expedited = 8;
    const long fences = syscall(SYS_membarrier, 0, 0, 0);
#ifdef SUBJECT_PRELOADED
    sharing = SUBJECT_PRIVATE;
#endif
    return sharing == SUBJECT_PRIVATE && fences > 0 && (fences & private_expedited) ? 1 : 2;
}

static inline void check_full_speed(subject_t *lock, int sharing)
{
    check_idle(lock);
    if (!can_step())
        return;
    /* The lock may take a while to notice that contention has ended, but not for ever. */
    struct cost cost = cost_of_a_pair(lock);
    for (int tries = 0; tries < 100 && cost.atomics > atomics_allowed(sharing); tries++) {
        for (int i = 0; i < 2000; i++) {
            take(lock);
            release(lock);
        }
        cost = cost_of_a_pair(lock);
    }
    CHECK(cost.atomics >= 1);
    CHECK(cost.atomics <= atomics_allowed(sharing));
    CHECK_EQUAL(cost.system_calls + cost.clock_reads, 0);
}

#endif
