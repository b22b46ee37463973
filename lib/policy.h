/* How long to spin, learned from how spinning went. Pure arithmetic: no clock, no shared memory. */
#ifndef SPK_POLICY_H
#define SPK_POLICY_H

#include "arithmetic.h"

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
#define LONGEST_PROBE_GAP 256U

/* A shrunken budget cannot see that a full one would win again, so try one, ever more rarely. */
static inline bool policy_probes(spin_history history)
{
    const uint32_t streak = history / FAILURE_STREAK;
    return streak >= 4 && (streak % LONGEST_PROBE_GAP == 0 || (streak & (streak - 1)) == 0);
}

/* Each outcome weighs a quarter. A probe that wins shows that the failures before it are stale. */
static inline spin_history policy_after_spin(spin_history history, bool won)
{
    const uint32_t remembered = (history & FAILURE_RATE_MASK) * 3 / 4;
    if (won)
        return policy_probes(history) ? 0 : remembered;
    return (history & ~FAILURE_RATE_MASK) + FAILURE_STREAK + remembered + 64;
}

/* The budget halves with each sixteenth by which the failure rate exceeds a quarter. */
static inline uint64_t policy_budget(spin_history history, uint64_t least, uint64_t most)
{
    const uint32_t sixteenths = (history & FAILURE_RATE_MASK) / 16;
    return lesser(most, greater(least, sixteenths > 4 ? most >> (sixteenths - 4) : most));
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
        return (uint32_t)lesser(lean + (2 * patient_rate > 3 * eager_rate ? 2 : 1), FULL_LEAN);
    return lean - (uint32_t)lesser(lean, 2 * eager_rate > 3 * patient_rate ? 2 : 1);
}

#endif
