/* How long to spin on a lock, learned from how spinning on it went. */
#ifndef SPK_BUDGET_H
#define SPK_BUDGET_H

#include "tuning.h"

#include <stdbool.h>

/*
 * What spinning has taught. Zero expects it to succeed.
 *
 *   bits 0-7   failure rate: a moving average, in 256ths
 *   bits 8-17  failures since the last success, which wrap
 */
typedef uint32_t spin_history;

#define FAILURE_RATE_MASK 255U
#define FAILURE_STREAK    256U
#define HISTORY_BITS      18

/* Whether the next spin gets the full budget, however small the learned one is. */
static inline bool history_probes(spin_history history)
{
    const uint32_t streak = history / FAILURE_STREAK;
    return streak == PROBE_EVERY / 16 || streak == PROBE_EVERY / 4 ||
           streak % PROBE_EVERY == PROBE_EVERY - 1;
}

/* Each outcome weighs an eighth. A probe that wins shows that the failures before it are stale. */
static inline spin_history history_after_spin(spin_history history, bool won)
{
    const uint32_t remembered = (history & FAILURE_RATE_MASK) * 7 / 8;
    if (won)
        return history_probes(history) ? 0 : remembered;
    return ((history & ~FAILURE_RATE_MASK) + FAILURE_STREAK + remembered + 32) %
           (1U << HISTORY_BITS);
}

/*
 * A full spin costs about what a park does, so it pays while it wins half the time. Past that, the
 * budget halves with each 32nd by which the failure rate rises.
 */
static inline uint64_t history_budget(spin_history history, uint64_t least, uint64_t most)
{
    const uint32_t failures_in_32 = (history & FAILURE_RATE_MASK) / 8;
    return min_u64(most,
                   max_u64(least, failures_in_32 > 16 ? most >> (failures_in_32 - 16) : most));
}

/* Histories are hints in a fixed table. A lost or mixed-up one costs only time. */
spin_history spk_history_of(const volatile void *lock);
void spk_history_learn(const volatile void *lock, bool won);
void spk_history_forget(const volatile void *lock);

#endif
