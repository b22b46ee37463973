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

/* Each outcome weighs a quarter. */
static inline spin_history policy_after_spin(spin_history history, bool won)
{
    const uint32_t remembered = (history & FAILURE_RATE_MASK) * 3 / 4;
    return won ? remembered : (history & ~FAILURE_RATE_MASK) + FAILURE_STREAK + remembered + 64;
}

/* The budget halves with each sixteenth by which the failure rate exceeds a quarter. */
static inline uint64_t policy_budget(spin_history history, uint64_t least, uint64_t most)
{
    const uint32_t sixteenths = (history & FAILURE_RATE_MASK) / 16;
    return lesser(most, greater(least, sixteenths > 4 ? most >> (sixteenths - 4) : most));
}

/* A shrunken budget cannot see that a full one would win again, so try one, ever more rarely. */
static inline bool policy_probes(spin_history history)
{
    const uint32_t streak = history / FAILURE_STREAK;
    return streak >= 4 && (streak % LONGEST_PROBE_GAP == 0 || (streak & (streak - 1)) == 0);
}

#endif
