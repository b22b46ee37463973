/* The native lock with one fault planted. */
#include "sync/word/native.h"

#include "base/bits.h"
#include "wait/wait.h"

#define FAULTS(ROW)                                                                                \
    ROW(dropped_wake)                                                                              \
    ROW(dropped_watch)                                                                             \
    ROW(ignored_race)                                                                              \
    ROW(forgotten_flag)                                                                            \
    ROW(silent_withdrawal)                                                                         \
    ROW(still_owing)                                                                               \
    ROW(unchanged_overflow)                                                                        \
    ROW(absent_spinner)                                                                            \
    ROW(read_after_release)                                                                        \
    ROW(split_atomic)                                                                              \
    ROW(relaxed_acquire)                                                                           \
    ROW(private_queue)                                                                             \
    ROW(leaked_spinner)

#include "faults.h"

static bool faulty_wake(struct os_queue queue, bool front_first)
{
    return dropped_wake || spk_os_wake(queue, front_first);
}

#define spk_os_wake faulty_wake

#include "waiting.h"

static bool faulty_take_free(word_t *word)
{
    if (relaxed_acquire)
        return arch_cas(word, 0, NATIVE_LOCKED);
    if (!split_atomic)
        return word_take_free(word);
    if (word_read(word).state)
        return false;
    (void)word_take_free(word);
    return true;
}

static unsigned faulty_after_release(word_t *word, unsigned flags)
{
    if (read_after_release)
        (void)word_read(word);
    return flags;
}

static struct os_queue faulty_queue(struct os_queue queue)
{
    queue.shared = queue.shared && !private_queue;
    return queue;
}

/* Leaves the wake-up that was due to nobody. */
static bool faulty_clear_flags(word_t *word, struct word_snapshot *seen)
{
    const bool cleared = word_clear_flags(word, *seen);
    if (cleared && silent_withdrawal)
        seen->state &= ~(unsigned)ALL_FLAGS;
    return cleared;
}

static struct wait *faulty_wait(struct wait *wait)
{
    wait->is_watching &= !dropped_watch;
    return wait;
}

/* The last spinner leaves OWE where it is, or a spinner stays counted. */
static uint32_t faulty_left(uint32_t bits)
{
    return leaked_spinner ? bits : spinners_left(bits) | (still_owing ? bits & SPINNERS_OWE : 0);
}

/* Wakes a sleeper, but does not stop one that is on its way to sleep. */
#define add_with_release(cell, amount) (unchanged_overflow ? 0 : add_with_release(cell, amount))

#define spk_wait_park(wait, ...) spk_wait_park(faulty_wait(wait), __VA_ARGS__)
#define spinners_left            faulty_left
#define spinners_awake(...)      (absent_spinner ? 1 : spinners_awake(__VA_ARGS__))

#define word_take(word, seen, spinners, flags, now)                                                \
    word_take(word, seen, spinners, forgotten_flag ? 0 : (flags), now)
#define word_release(word, seen, raced)                                                            \
    faulty_after_release(word, word_release(word, seen, (raced) && !ignored_race))
#define word_take_free(word)         faulty_take_free(word)
#define word_clear_flags(word, seen) faulty_clear_flags(word, &(seen))
#define word_queue(...)              faulty_queue(word_queue(__VA_ARGS__))

#include "target_native.c" /* NOLINT(bugprone-suspicious-include): under the macros above */
