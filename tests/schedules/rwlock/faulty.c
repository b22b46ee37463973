/* The reader-writer lock with one fault planted. */
#include "sync/word/native.h"

#include "sync/reader_table.h"
#include "wait/wait.h"

#define FAULTS(ROW)                                                                                \
    ROW(unswept_slot)                                                                              \
    ROW(unpurged_slot)                                                                             \
    ROW(blind_reader)                                                                              \
    ROW(dropped_drain_wake)                                                                        \
    ROW(silent_timeout)                                                                            \
    ROW(absent_evictor)                                                                            \
    ROW(read_after_leaving)

#include "faults.h"
#include "waiting.h"

/* A writer that has timed out frees the mutex and wakes nobody. */
#define spk_wait_wake(...)                                                                         \
    ((silent_timeout && call_history()->clock >= CLOCK_DEADLINE) || spk_wait_wake(__VA_ARGS__))

#define spk_slot_find(...)     (unswept_slot ? NULL : spk_slot_find(__VA_ARGS__))
#define spk_slots_purge(lock)  (unpurged_slot ? (void)0 : spk_slots_purge(lock))
#define spk_os_wake_all(queue) (dropped_drain_wake || spk_os_wake_all(queue))

#include "sync/readers.h"

#define handoff_has_expired(lock) (!absent_evictor && handoff_has_expired(lock))

/* A reader that has added its hold does not see that the mutex is held. */
static struct word_snapshot faulty_read(const word_t *word)
{
    const struct word_snapshot free_word = {0, 0};
    const struct rwlock *lock = (const struct rwlock *)word;
    return blind_reader && cell_read(&lock->readers) >= READERS_ONE ? free_word : word_read(word);
}

static int faulty_leave(struct rwlock *lock, struct reader_row *row)
{
    const int result = readers_leave(lock, row);
    if (read_after_leaving)
        (void)cell_read(&lock->readers);
    return result;
}

#define word_read(word) (call_is_running() ? faulty_read(word) : word_read(word))
#define readers_leave   faulty_leave

#include "target.c" /* NOLINT(bugprone-suspicious-include): under the macros above */
