/*
 * The native lock with one fault planted, as PLANTED_FAULT in the environment says. Each wraps a
 * function that lock.h calls, so a fault whose function has gone is no longer caught, and says so.
 */
#include "sync/word/native.h"

#include "wait/spinners.h"
#include "wait/watch.h"

#include <stdlib.h>
#include <string.h>

static bool planted(const char *fault)
{
    static const char *chosen;
    if (!chosen)
        chosen = getenv("PLANTED_FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

/* getenv() and strcmp() would use the fiber's small stack, so each fault is looked up at start. */
#define FAULTS(ROW)                                                                                \
    ROW(dropped_wake)                                                                              \
    ROW(dropped_fence)                                                                             \
    ROW(ignored_refusal)                                                                           \
    ROW(dropped_watch)                                                                             \
    ROW(uncounted_guest)                                                                           \
    ROW(leaked_guest)                                                                              \
    ROW(forgotten_mark)                                                                            \
    ROW(silent_unmark)                                                                             \
    ROW(read_after_release)                                                                        \
    ROW(split_atomic)                                                                              \
    ROW(relaxed_acquire)                                                                           \
    ROW(private_queue)                                                                             \
    ROW(leaked_seat)

#define DECLARE(fault) static bool fault;
#define LOOK_UP(fault) fault = planted(#fault);
FAULTS(DECLARE)

__attribute__((constructor)) static void plant(void)
{
    FAULTS(LOOK_UP)
}

static bool faulty_take_free(word_t *word)
{
    if (relaxed_acquire)
        return arch_cas(word, 0, NATIVE_CLOSED);
    if (!split_atomic)
        return word_take_free(word);
    if (word_read(word).state)
        return false;
    (void)word_take_free(word);
    return true;
}

static unsigned faulty_after_release(word_t *word, unsigned marks)
{
    if (read_after_release)
        (void)word_read(word);
    return marks;
}

static struct os_queue faulty_queue(struct os_queue queue)
{
    queue.shared = queue.shared && !private_queue;
    return queue;
}

static bool faulty_watch_post(const volatile void *lock, bool guest)
{
    if (guest && uncounted_guest)
        spk_watch_leave(lock);
    return guest && !uncounted_guest && !leaked_guest;
}

/* Leaves the wake-up that was due to nobody. */
static bool faulty_unmark(word_t *word, struct word_snapshot *seen)
{
    const bool unmarked = word_unmark(word, *seen);
    if (unmarked && silent_unmark)
        seen->state &= ~(unsigned)ALL_FLAGS;
    return unmarked;
}

#define spk_os_wake(...)     (dropped_wake ? (void)0 : (void)spk_os_wake(__VA_ARGS__))
#define spk_watch_secure()   (dropped_fence || spk_watch_secure() || ignored_refusal)
#define spk_watch_post(lock) (!dropped_watch && faulty_watch_post(lock, spk_watch_post(lock)))
#define seat_leave(...)      (leaked_seat ? (void)0 : (void)seat_leave(__VA_ARGS__))

#define word_take(word, seen, marks) word_take(word, seen, forgotten_mark ? 0 : (marks))
#define word_take_free(word)         faulty_take_free(word)
#define word_unmark(word, seen)      faulty_unmark(word, &(seen))
#define word_release(word, ...)      faulty_after_release(word, word_release(word, __VA_ARGS__))
#define word_queue(...)              faulty_queue(word_queue(__VA_ARGS__))

#include "target_native.c" /* NOLINT(bugprone-suspicious-include): under the macros above */
