/* spinpark_rwlock_t. All calls share one stack, so each action names its row of reader slots. */
#include "sync/readers.h"

#include "call.h"

#define readers_own_shard() (call_history()->shard)

/* NOLINTBEGIN(bugprone-suspicious-include): under the macro above, and any planted fault */
#include "native_rwlock.c"
#include "sync/readers.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "check.h"
#include "holds.h"
#include "setup.h"
#include "waiting.h"

/* A call starts with the first. Only the last is in another region. */
#define NEAR_SHARD 0
#define NEXT_SHARD 1
#define FAR_SHARD  SHARDS_IN_REGION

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
    call_history()->shard = FAR_SHARD;
    return read_lock(lock);
}

static int far_read_unlock(void *lock)
{
    call_history()->shard = FAR_SHARD;
    return read_unlock(lock);
}

/* One thread plays two readers that overlap, which opens a region. */
static int nested_read_lock(void *lock)
{
    call_history()->shard = NEXT_SHARD;
    const int result = read_lock(lock);
    return result == 0 && try_read_lock(lock) == 0 ? read_unlock(lock) : result;
}

static int nested_read_unlock(void *lock)
{
    call_history()->shard = NEXT_SHARD;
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
    {'N', READS, nested_read_lock, nested_read_unlock},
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
    if (scenario.options & OPEN_REGIONS)
        cell_init(&((struct rwlock *)lock)->readers,
                  readers_region(NEAR_SHARD) | readers_region(FAR_SHARD));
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
    return (arch_load_wide(readers_slot(lock, NEAR_SHARD)) != 0) +
           (arch_load_wide(readers_slot(lock, NEXT_SHARD)) != 0) +
           (arch_load_wide(readers_slot(lock, FAR_SHARD)) != 0);
}

unsigned writer_is_draining(const void *lock)
{
    return readers_of(lock) & READERS_DRAINING;
}
