/* The preloaded mutex with one fault planted. */
#include "sync/word/glibc_mutex.h"

#include "wait/wait.h"

#define FAULTS(ROW)                                                                                \
    ROW(unlocked_release)                                                                          \
    ROW(shared_key)                                                                                \
    ROW(forgotten_flag)                                                                            \
    ROW(silent_withdrawal)

#include "faults.h"
#include "waiting.h"

static enum quick_release faulty_release_quickly(word_t *word)
{
    const struct seam_change change = {SEAM_CAS, SEAM_RELEASE, 0, GLIBC_HELD};

    if (!unlocked_release)
        return word_release_quickly(word);
    return seam_update_unlocked(word, sizeof *word, &change) == GLIBC_HELD ? QUICK_RELEASED
                                                                           : QUICK_DECLINED;
}

static struct os_queue faulty_queue(struct os_queue queue)
{
    queue.shared = shared_key;
    return queue;
}

#define word_release_quickly faulty_release_quickly
#define word_queue(...)      faulty_queue(word_queue(__VA_ARGS__))
#define word_take(word, seen, spinners, flags, now)                                                \
    word_take(word, seen, spinners, forgotten_flag ? 0 : (flags), now)
#define spk_wait_wake(...)                                                                         \
    (silent_withdrawal && call_history()->clock >= CLOCK_DEADLINE ? true                           \
                                                                  : spk_wait_wake(__VA_ARGS__))

#include "target.c" /* NOLINT(bugprone-suspicious-include): under the macros above */
