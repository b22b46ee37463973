/* The reader-writer lock with one fault planted. */
#include "sync/readers.h"

#include "wait/wait.h"

#define FAULTS(ROW)                                                                                \
    ROW(unswept_slot)                                                                              \
    ROW(blind_reader)                                                                              \
    ROW(dropped_drain_wake)                                                                        \
    ROW(silent_timeout)                                                                            \
    ROW(absent_evictor)                                                                            \
    ROW(read_after_leaving)

#include "faults.h"
#include "waiting.h"

/* A writer that has timed out frees the mutex and wakes nobody. */
#define spk_wait_wake(...)                                                                         \
    (silent_timeout && call_history()->clock >= CLOCK_DEADLINE ? (void)0                           \
                                                               : spk_wait_wake(__VA_ARGS__))

#include "sync/mutex.h"

#define setting(id) ((id) == SETTING_RESCUE_AFTER && absent_evictor ? NEVER : setting(id))

/* A reader that has added its hold does not see that the mutex is held. */
static struct word_snapshot faulty_read(const word_t *word)
{
    const struct word_snapshot free_word = {0, 0};
    const struct rwlock *lock = (const struct rwlock *)word;
    return blind_reader && cell_read(&lock->readers) >= READERS_ONE ? free_word : word_read(word);
}

static int faulty_leave(struct rwlock *lock, uint32_t shard)
{
    const int result = readers_leave(lock, shard);
    if (read_after_leaving)
        (void)cell_read(&lock->readers);
    return result;
}

/* From here on only a writer's sweep looks for slots, and readers.h has what readers use. */
#define readers_slot(lock, shard)                                                                  \
    readers_slot(lock, unswept_slot &&call_is_running() ? SHARDS - 1 : (shard))

#define word_read(word)        (call_is_running() ? faulty_read(word) : word_read(word))
#define readers_leave          faulty_leave
#define spk_os_wake_all(queue) (dropped_drain_wake ? (void)0 : spk_os_wake_all(queue))

#include "target.c" /* NOLINT(bugprone-suspicious-include): under the macros above */
