/* Watches pthread spinlocks. */
#include "watch.h"

#define UNKNOWN (-1)

/* libc's word for a free lock, if it may be imitated. Of 0 and 1, the other means held. */
static int free_word = UNKNOWN;

__attribute__((constructor)) static void learn_words(void)
{
    pthread_spinlock_t probe = 0;

    if (!MAY_IMITATE(pthread_spin_trylock) ||
        spk_next.pthread_spin_init(&probe, PTHREAD_PROCESS_PRIVATE) != 0)
        return;
    const int idle = probe;
    if (spk_next.pthread_spin_trylock(&probe) == 0 && (idle == 0 || idle == 1) && probe == !idle)
        __atomic_store_n(&free_word, idle, __ATOMIC_RELAXED);
}

static OUT_OF_LINE int take_through_libc(pthread_spinlock_t *lock, const void *call_site)
{
    struct observation observation;

    if (next()->pthread_spin_trylock(lock) == 0)
        return 0;
    RECORDER.wait_begins(&observation, lock, KIND_LIBC_SPINLOCK, call_site);
    return spk_watch_outcome(&observation, spk_next.pthread_spin_lock(lock));
}

EXPORTED LINE_ALIGNED int pthread_spin_lock(pthread_spinlock_t *lock)
{
    const int idle = __atomic_load_n(&free_word, __ATOMIC_RELAXED);
    const bool has_it = LIKELY(idle != UNKNOWN && TAKE_WORD(lock, idle, !idle));

    note_taking(lock);
    return has_it ? 0 : take_through_libc(lock, CALL_SITE());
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
        RECORDER.releasing(lock, call_site, taker_of(lock, frame));
    return spk_next.pthread_spin_unlock(lock);
}

EXPORTED LINE_ALIGNED int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    return LIKELY(is_plain_release(lock)) ? spk_next.pthread_spin_unlock(lock)
                                          : release_slowly(lock, CALL_SITE(), CALLER_FRAME());
}

EXPORTED int pthread_spin_init(pthread_spinlock_t *lock, int pshared)
{
    return spk_watch_init(lock, pshared, next()->pthread_spin_init(lock, pshared), CALL_SITE());
}

EXPORTED int pthread_spin_destroy(pthread_spinlock_t *lock)
{
    return spk_watch_destroy(lock, next()->pthread_spin_destroy(lock));
}
