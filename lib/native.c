/* The lock and the condition variable of spinpark.h. */
#include "spinpark.h"

#include SPINPARK_NATIVE_WORD

#include "init.h"
#include "sync/cond.h"
#include "sync/mutex.h"

/* Makes a static link that takes the lock functions take init.c as well. */
void (*const spk_start_is_linked)(void) = spk_start;

EXPORTED int spinpark_init(spinpark_t *lock, unsigned flags)
{
    if (flags & ~SPINPARK_SHARED)
        return EINVAL;
    lock_forget((word_t *)lock);
    word_init((word_t *)lock, (flags & SPINPARK_SHARED) != 0);
    observer_lock_made(lock, (flags & SPINPARK_SHARED) != 0);
    return 0;
}

EXPORTED int spinpark_destroy(spinpark_t *lock)
{
    if (word_read((word_t *)lock).state & WORD_HELD)
        return EBUSY;
    lock_forget((word_t *)lock);
    return 0;
}

EXPORTED LINE_ALIGNED int spinpark_lock(spinpark_t *lock)
{
    return lock_acquire((word_t *)lock, NEVER, true);
}

EXPORTED int spinpark_trylock(spinpark_t *lock)
{
    return lock_try((word_t *)lock);
}

EXPORTED int spinpark_lock_for(spinpark_t *lock, uint64_t nanoseconds)
{
    return lock_acquire((word_t *)lock, nanoseconds, false);
}

EXPORTED int spinpark_lock_until(spinpark_t *lock, uint64_t deadline)
{
    return lock_acquire((word_t *)lock, deadline, true);
}

EXPORTED LINE_ALIGNED int spinpark_unlock(spinpark_t *lock)
{
    return lock_release((word_t *)lock);
}

EXPORTED int spinpark_unlock_raced(spinpark_t *lock)
{
    return release_atomically((word_t *)lock, true);
}

EXPORTED int spinpark_is_locked(const spinpark_t *lock)
{
    return (word_read((const word_t *)lock).state & WORD_HELD) != 0;
}

EXPORTED uint64_t spinpark_now(void)
{
    return spk_os_now();
}

EXPORTED int spinpark_cond_init(spinpark_cond_t *cond, unsigned flags)
{
    if (flags & ~SPINPARK_SHARED)
        return EINVAL;
    cond_init((struct cond *)cond, (flags & SPINPARK_SHARED) != 0);
    return 0;
}

EXPORTED int spinpark_cond_destroy(spinpark_cond_t *cond)
{
    return cond_destroy((struct cond *)cond);
}

EXPORTED int spinpark_cond_wait(spinpark_cond_t *cond, spinpark_t *lock)
{
    return cond_wait((struct cond *)cond, (word_t *)lock, NEVER, CALL_SITE());
}

EXPORTED int spinpark_cond_wait_for(spinpark_cond_t *cond, spinpark_t *lock, uint64_t nanoseconds)
{
    return cond_wait((struct cond *)cond, (word_t *)lock, deadline_for(nanoseconds, false),
                     CALL_SITE());
}

EXPORTED int spinpark_cond_wait_until(spinpark_cond_t *cond, spinpark_t *lock, uint64_t deadline)
{
    return cond_wait((struct cond *)cond, (word_t *)lock, deadline, CALL_SITE());
}

EXPORTED int spinpark_cond_signal(spinpark_cond_t *cond)
{
    return cond_notify((struct cond *)cond, false);
}

EXPORTED int spinpark_cond_broadcast(spinpark_cond_t *cond)
{
    return cond_notify((struct cond *)cond, true);
}
