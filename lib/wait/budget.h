/* How long to spin, learned from how spinning went. Pure arithmetic: no clock, no shared memory. */
#ifndef SPK_POLICY_H
#define SPK_POLICY_H

#include "base/arithmetic.h"

#include <stdbool.h>

/*
 * What one lock has taught, in 32 bits so that it is read and written whole. Zero, the state of a
 * new lock, expects spinning to succeed.
 *
 *   bits 0-7   failure rate: a moving average, in 256ths
 *   bits 8-31  failures since the last success
 */
typedef uint32_t spin_history;

#define FAILURE_RATE_MASK 255U
#define FAILURE_STREAK    256U

/* A shrunken budget cannot see that a full one would win again, so try one, ever more rarely. */
static inline bool policy_probes(spin_history history)
{
    const uint32_t streak = history / FAILURE_STREAK;
    return streak == 16 || streak == 64 || (streak > 0 && streak % 256 == 0);
}

/* Each outcome weighs an eighth. A probe that wins shows that the failures before it are stale. */
static inline spin_history policy_after_spin(spin_history history, bool won)
{
    const uint32_t remembered = (history & FAILURE_RATE_MASK) * 7 / 8;
    if (won)
        return policy_probes(history) ? 0 : remembered;
    return (history & ~FAILURE_RATE_MASK) + FAILURE_STREAK + remembered + 32;
}

/*
 * A full spin costs about what a park does, so it pays while it wins half the time. Past that, the
 * budget halves with each 32nd by which the failure rate rises.
 */
static inline uint64_t policy_budget(spin_history history, uint64_t least, uint64_t most)
{
    const uint32_t failures_in_32 = (history & FAILURE_RATE_MASK) / 8;
    return min_u64(most,
                   max_u64(least, failures_in_32 > 16 ? most >> (failures_in_32 - 16) : most));
}

/* How long one thread may run on a lock while others wait for it, or for its CPU. */
static inline uint64_t policy_turn(uint64_t fair_after)
{
    return fair_after / 4;
}

/* One thread's progress in one window of a trial (pace.h). */
struct pace_sample {
    uint32_t turns;
    uint32_t time;
};

/* A lock's lean counts votes for patience, from 0 to FULL_LEAN. Zero is a new lock's. */
#define FULL_LEAN 5U

static inline bool policy_is_patient(uint32_t lean)
{
    return lean > FULL_LEAN / 2;
}

static inline uint32_t policy_after_trial(uint32_t lean, struct pace_sample eager,
                                          struct pace_sample patient)
{
    /* Both rates, multiplied by both times. */
    const uint64_t eager_rate = (uint64_t)eager.turns * patient.time;
    const uint64_t patient_rate = (uint64_t)patient.turns * eager.time;

    if (!eager_rate || !patient_rate)
        return lean;
    if (patient_rate > eager_rate)
        return (uint32_t)min_u64(lean + (2 * patient_rate > 3 * eager_rate ? 2 : 1), FULL_LEAN);
    return lean - (uint32_t)min_u64(lean, 2 * eager_rate > 3 * patient_rate ? 2 : 1);
}

#endif
