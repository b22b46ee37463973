/* The reader-writer lock of spinpark.h. */
#define OBSERVED_KIND KIND_SPINPARK_RWLOCK

#include "spinpark.h"

#include "init.h"
#include "sync/rwlock.h"

/* Makes a static link that takes these functions take init.c as well. */
void (*const spk_start_is_linked_for_rwlock)(void) = spk_start;

EXPORTED int spinpark_rwlock_init(spinpark_rwlock_t *lock, unsigned flags)
{
    if (flags & ~SPINPARK_SHARED)
        return EINVAL;
    rwlock_forget((struct rwlock *)lock);
    word_init((word_t *)lock, (flags & SPINPARK_SHARED) != 0);
    cell_init(&((struct rwlock *)lock)->readers, 0, (flags & SPINPARK_SHARED) != 0);
    observer_lock_made(lock, (flags & SPINPARK_SHARED) != 0);
    return 0;
}

EXPORTED int spinpark_rwlock_destroy(spinpark_rwlock_t *lock)
{
    return rwlock_destroy((struct rwlock *)lock);
}

EXPORTED LINE_ALIGNED int spinpark_rwlock_rdlock(spinpark_rwlock_t *lock)
{
    return rwlock_read((struct rwlock *)lock, NEVER, true);
}

EXPORTED int spinpark_rwlock_tryrdlock(spinpark_rwlock_t *lock)
{
    return rwlock_try((struct rwlock *)lock, READING, CALL_SITE());
}

EXPORTED int spinpark_rwlock_rdlock_for(spinpark_rwlock_t *lock, uint64_t nanoseconds)
{
    return rwlock_read((struct rwlock *)lock, nanoseconds, false);
}

EXPORTED int spinpark_rwlock_rdlock_until(spinpark_rwlock_t *lock, uint64_t deadline)
{
    return rwlock_read((struct rwlock *)lock, deadline, true);
}

EXPORTED LINE_ALIGNED int spinpark_rwlock_rdunlock(spinpark_rwlock_t *lock)
{
    return rwlock_release_read((struct rwlock *)lock);
}

EXPORTED LINE_ALIGNED int spinpark_rwlock_wrlock(spinpark_rwlock_t *lock)
{
    return rwlock_write((struct rwlock *)lock, NEVER, true);
}

EXPORTED int spinpark_rwlock_trywrlock(spinpark_rwlock_t *lock)
{
    return rwlock_try((struct rwlock *)lock, WRITING, CALL_SITE());
}

EXPORTED int spinpark_rwlock_wrlock_for(spinpark_rwlock_t *lock, uint64_t nanoseconds)
{
    return rwlock_write((struct rwlock *)lock, nanoseconds, false);
}

EXPORTED int spinpark_rwlock_wrlock_until(spinpark_rwlock_t *lock, uint64_t deadline)
{
    return rwlock_write((struct rwlock *)lock, deadline, true);
}

EXPORTED LINE_ALIGNED int spinpark_rwlock_wrunlock(spinpark_rwlock_t *lock)
{
    return lock_release((word_t *)lock);
}
