/* The condition variable with one fault planted. */
#include "sync/word/native.h"

#include "os/cell.h"
#include "wait/wait.h"

#define FAULTS(ROW)                                                                                \
    ROW(stolen_signal)                                                                             \
    ROW(swallowed_wake)                                                                            \
    ROW(stolen_claim)                                                                              \
    ROW(departed_spinner)                                                                          \
    ROW(narrow_broadcast)                                                                          \
    ROW(read_after_leaving)                                                                        \
    ROW(private_queue)

#include "faults.h"
#include "waiting.h"

static bool faulty_swap(struct cell *cell, bool is_sequence, uint32_t expected, uint32_t desired);

static enum park_result faulty_park(struct wait *wait, struct parking parking, uint64_t until)
{
    parking.queue.shared = parking.queue.shared && !private_queue;
    const enum park_result result = spk_wait_park(wait, parking, until);
    return swallowed_wake ? PARK_ENDED : result;
}

#include "sync/cond_forks.h"
#include "sync/mutex.h"

#define spk_wait_park faulty_park
#define spk_os_wake_all(queue)                                                                     \
    (narrow_broadcast ? spk_os_wake(queue, false) : spk_os_wake_all(queue))
#define cell_swap(cell, ...) faulty_swap(cell, (cell) == &cond->sequence, __VA_ARGS__)

#include "target.c" /* NOLINT(bugprone-suspicious-include): under the macros above */

#undef cell_swap

static bool faulty_swap(struct cell *cell, bool is_sequence, uint32_t expected, uint32_t desired)
{
    /* A waiter that times out still claims to be spinning. */
    if (departed_spinner && is_sequence && desired == expected - COND_SPINNING &&
        call_history()->clock >= CLOCK_DEADLINE)
        return true;
    /* The next waiter is not told of a skipped signal, and can take an earlier one's wake-up. */
    if (stolen_signal && !is_sequence)
        desired &= ~COND_SKIPPED;

    /* A latecomer takes a claim, and does not send off the waiter whose it was. */
    if (stolen_claim && is_sequence && desired == (expected & ~COND_SPINNING) + COND_JUMP)
        return true;

    const bool swapped = cell_swap(cell, expected, desired);
    if (read_after_leaving && !is_sequence && present_of(desired) < present_of(expected))
        (void)cell_read(cell);
    return swapped;
}
