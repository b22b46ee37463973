#include "backoff.h"

#include "base/bits.h"
#include "base/checkers.h"
#include "base/shard.h"
#include "budget.h"
#include "release_flags.h"

#define WINDOW_SHIFT      16 /* a window lasts 2^16 ns */
#define WINDOWS_PER_TRIAL 32 /* from the start of one trial to the next */

/* Patience can pay only where a thread collides many times in a window. */
#define BUSY_WITHIN (1U << (WINDOW_SHIFT - 2))

/* More turns than fit in a trial: the contention that began it has gone. */
#define MOST_TURNS (1U << 16)

enum {
    EAGER_WINDOW,
    PATIENT_WINDOW,
    TRIAL_WINDOWS
};

/* One thread's record. Threads that share a shard only make each other's votes noisy. */
static struct tally {
    volatile uintptr_t lock;
    volatile uint32_t arrived; /* when it last entered the slow path: the clock's low bits */
    volatile uint32_t turns;   /* releases since then */
    volatile uint32_t window_turns[TRIAL_WINDOWS];
    volatile uint32_t window_time[TRIAL_WINDOWS];
    char padding[SHARD_BYTES - sizeof(uintptr_t) - 6 * sizeof(uint32_t)];
} tallies[SHARDS] LINE_ALIGNED;
RACES_BY_DESIGN(tallies);

static uint32_t window_at(uint32_t time)
{
    return (time >> WINDOW_SHIFT) % WINDOWS_PER_TRIAL;
}

static uint32_t drain(volatile uint32_t *cell)
{
    const uint32_t value = arch_load(cell);
    arch_store(cell, 0);
    return value;
}

static void vote(struct tally *mine, struct hints *hints)
{
    struct pace_sample samples[TRIAL_WINDOWS];
    for (size_t window = 0; window < TRIAL_WINDOWS; window++) {
        samples[window].turns = drain(&mine->window_turns[window]);
        samples[window].time = drain(&mine->window_time[window]);
    }
    const uint32_t lean = arch_load(&hints->lean);
    const uint32_t voted = policy_after_trial(lean, samples[EAGER_WINDOW], samples[PATIENT_WINDOW]);
    if (voted != lean)
        arch_store(&hints->lean, voted);
}

bool spk_pace_is_patient(const volatile void *lock, struct hints *hints, uint64_t now)
{
    struct tally *mine = &tallies[own_shard()];
    const uint32_t then = arch_load(&mine->arrived);
    const uint32_t elapsed = (uint32_t)now - then;
    const uint32_t turns = drain(&mine->turns);
    const uint32_t window = window_at((uint32_t)now);
    const bool same_lock = arch_load_wide(&mine->lock) == (uintptr_t)lock;

    arch_store(&mine->arrived, (uint32_t)now);
    arch_store_wide(&mine->lock, (uintptr_t)lock);

    /* A longer gap means that the thread was off the CPU, which says nothing about polling. */
    if (same_lock && turns && window_at(then) < TRIAL_WINDOWS && elapsed >> WINDOW_SHIFT == 0) {
        own_add(&mine->window_turns[window_at(then)], turns);
        own_add(&mine->window_time[window_at(then)], elapsed);
    }

    if (window >= TRIAL_WINDOWS) {
        if (window_at(then) < TRIAL_WINDOWS) {
            set_flag(detour_cell(lock), DETOUR_TRIAL, false);
            vote(mine, hints);
        }
    } else if (same_lock && elapsed < BUSY_WITHIN) {
        set_flag(detour_cell(lock), DETOUR_TRIAL, true);
        return window == PATIENT_WINDOW;
    }
    return same_lock && policy_is_patient(arch_load(&hints->lean));
}

void spk_pace_count_turn(const volatile void *lock)
{
    struct tally *mine = &tallies[own_shard()];
    if (own_add(&mine->turns, 1) > MOST_TURNS) {
        arch_store(&mine->turns, 0);
        set_flag(detour_cell(lock), DETOUR_TRIAL, false);
    }
}
