/* spinpark_rwlock_t. All calls share one stack, so each action names its row of reader slots. */
#include "sync/readers.h"

#include "call.h"

#define ONLY_TAG (2 * NOTE_INHERITED)

/* Only an action that names a tag keeps notes, since any other thread might share them. */
static struct reader acting_reader(bool shared)
{
    const struct reader self = {&spk_common->rows[call_history()->row], call_history()->tag,
                                shared};
    return self;
}

#define own_reader(lock)        acting_reader(is_shared(lock))
#define reader_at(lock, shared) acting_reader(shared)
#define spk_note_find(row, tag) ((tag) >= ONLY_TAG ? spk_note_find(row, tag) : NULL)
#define note_hold(self)         ((self).tag ? note_hold(self) : (void)0)
#define note_release(self)      ((self).tag ? note_release(self) : (void)0)

#include "sync/passing.h"

#include "scenario.h"
#include "setup.h"

#include <string.h>

/* An audit decides nothing for readers without notes, and would only multiply the states. */
#define set_audited(lock, on) (strpbrk(scenario.script, "AHS") ? set_audited(lock, on) : (void)0)

#include "native_rwlock.c" /* NOLINT(bugprone-suspicious-include): under the macros above */

#undef spk_note_find

#include "check.h"
#include "holds.h"
#include "memory.h"
#include "waiting.h"

/* A call starts with the first. */
enum {
    NEAR_ROW,
    NEXT_ROW,
    FAR_ROW,
    ROWS_IN_USE
};

static int read_lock(void *lock)
{
    return spinpark_rwlock_rdlock(lock);
}

static int try_read_lock(void *lock)
{
    return spinpark_rwlock_tryrdlock(lock);
}

static int timed_read_lock(void *lock)
{
    return spinpark_rwlock_rdlock_until(lock, CLOCK_DEADLINE);
}

static int read_unlock(void *lock)
{
    return spinpark_rwlock_rdunlock(lock);
}

static int far_read_lock(void *lock)
{
    call_history()->row = FAR_ROW;
    return read_lock(lock);
}

static int far_read_unlock(void *lock)
{
    call_history()->row = FAR_ROW;
    return read_unlock(lock);
}

/* One thread plays two readers that overlap, which opens the table. */
static int overlapping_read_lock(void *lock)
{
    call_history()->row = NEXT_ROW;
    const int result = read_lock(lock);
    return result == 0 && try_read_lock(lock) == 0 ? read_unlock(lock) : result;
}

static int overlapping_read_unlock(void *lock)
{
    call_history()->row = NEXT_ROW;
    return read_unlock(lock);
}

static int read_twice(void *lock)
{
    (void)read_lock(lock);
    (void)read_lock(lock);
    return read_unlock(lock);
}

static int noted_read_twice(void *lock)
{
    call_history()->tag = ONLY_TAG;
    return read_twice(lock);
}

static int stale_noted_read_lock(void *lock)
{
    call_history()->tag = ONLY_TAG;
    note_hold(own_reader(lock));
    return read_lock(lock);
}

static int noted_read_unlock(void *lock)
{
    call_history()->tag = ONLY_TAG;
    return read_unlock(lock);
}

static int write_lock(void *lock)
{
    return spinpark_rwlock_wrlock(lock);
}

static int try_write_lock(void *lock)
{
    return spinpark_rwlock_trywrlock(lock);
}

static int timed_write_lock(void *lock)
{
    return spinpark_rwlock_wrlock_until(lock, CLOCK_DEADLINE);
}

static int write_lock_in_no_time(void *lock)
{
    return spinpark_rwlock_wrlock_for(lock, 0);
}

static int write_unlock(void *lock)
{
    return spinpark_rwlock_wrunlock(lock);
}

const unsigned target_kinds = NATIVE;
const struct protocol *const target_protocol = &rwlock_protocol;
const struct action target_actions[] = {
    {'R', READS, read_lock, read_unlock},
    {'F', READS, far_read_lock, far_read_unlock},
    {'M', READS, read_lock, far_read_unlock},
    {'N', READS, overlapping_read_lock, overlapping_read_unlock},
    {'A', READS, noted_read_twice, noted_read_unlock},
    {'H', READS, noted_read_twice, read_unlock},
    {'S', READS, stale_noted_read_lock, noted_read_unlock},
    {'U', READS, read_twice, read_unlock},
    {'K', READS, read_lock, NULL},
    {'Y', READS | TRIES, try_read_lock, read_unlock},
    {'E', READS | TIMED, timed_read_lock, read_unlock},
    {'W', 0, write_lock, write_unlock},
    {'T', TRIES, try_write_lock, write_unlock},
    {'D', TIMED, timed_write_lock, write_unlock},
    {'Z', IMPATIENT, write_lock_in_no_time, write_unlock},
    {0, 0, NULL, NULL},
};

void target_init(void *lock, enum lock_kind kind)
{
    CHECK_EQUAL(spinpark_rwlock_init(lock, kind == SHARED ? SPINPARK_SHARED : 0), 0);
    spk_common->rows_dealt = ROWS_IN_USE;
    if (scenario.options & OPEN_TABLE)
        cell_init(&((struct rwlock *)lock)->readers,
                  READERS_READING | READERS_PURGED | READERS_IN_TABLE, false);
    if ((scenario.options & STALE_SLOT) && lock == memory_lock(0, 0))
        *slot_in(&spk_common->rows[NEAR_ROW], lock) = (uintptr_t)lock;
}

static uint32_t readers_of(const struct rwlock *lock)
{
    return arch_load(&lock->readers.bits);
}

unsigned holds_in_count(const void *lock)
{
    return readers_of(lock) / READERS_ONE;
}

unsigned holds_in_slots(const void *lock)
{
    unsigned holds = 0;

    for (int row = 0; row < ROWS_IN_USE && (readers_of(lock) & READERS_PURGED); row++)
        holds += slot_is_held(&spk_common->rows[row], lock);
    return holds;
}

unsigned writer_is_draining(const void *lock)
{
    return readers_of(lock) & READERS_DRAINING;
}
