/* Watches pthread spinlocks. */
#include "observe.h"

static OUT_OF_LINE int wait_for(pthread_spinlock_t *lock, const void *call_site)
{
    struct observation observation;

    RECORDER.wait_begins(&observation, lock, KIND_LIBC_SPINLOCK, call_site);
    return spk_observe_outcome(&observation, spk_next.pthread_spin_lock(lock));
}

EXPORTED LINE_ALIGNED int pthread_spin_lock(pthread_spinlock_t *lock)
{
    note_taking(lock);
    return LIKELY(next()->pthread_spin_trylock(lock) == 0) ? 0 : wait_for(lock, CALL_SITE());
}

EXPORTED int pthread_spin_trylock(pthread_spinlock_t *lock)
{
    note_taking(lock);
    return next()->pthread_spin_trylock(lock);
}

static OUT_OF_LINE int release_slowly(pthread_spinlock_t *lock, const void *call_site,
                                      uintptr_t frame)
{
    if (is_awaited(lock))
        spk_observe_release(lock, call_site, frame);
    return spk_next.pthread_spin_unlock(lock);
}

EXPORTED LINE_ALIGNED int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    return LIKELY(is_plain_release(lock)) ? spk_next.pthread_spin_unlock(lock)
                                          : release_slowly(lock, CALL_SITE(), CALLER_FRAME());
}

EXPORTED int pthread_spin_init(pthread_spinlock_t *lock, int pshared)
{
    return spk_observe_init(lock, next()->pthread_spin_init(lock, pshared), CALL_SITE());
}

EXPORTED int pthread_spin_destroy(pthread_spinlock_t *lock)
{
    return spk_observe_destroy(lock, next()->pthread_spin_destroy(lock));
}
