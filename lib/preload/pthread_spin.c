/* POSIX spinlocks on the same algorithm, in place and in libc's encoding. */
#define OBSERVED_KIND KIND_REPLACED_SPINLOCK

#ifdef SPINPARK_PRELOAD_WORD
#include SPINPARK_PRELOAD_WORD
#else
#include "sync/word/libc.h"
#endif

#include "sync/mutex.h"

#include "init.h"
#include "replacing.h"

#include <pthread.h>

const bool spk_is_preload = true;

EXPORTED int pthread_spin_init(pthread_spinlock_t *lock, int pshared)
{
    lock_forget((word_t *)lock);
    word_init((word_t *)lock); /* which works between processes, whatever was asked for */
    observer_lock_made(lock, pshared == PTHREAD_PROCESS_SHARED);
    return 0;
}

EXPORTED int pthread_spin_destroy(pthread_spinlock_t *lock)
{
    /* libc succeeds even on a held lock, and leaves the word alone. */
    lock_forget((word_t *)lock);
    return 0;
}

/* Where spinlocks are not to be replaced, this waits as libc does. */
static OUT_OF_LINE int lock_slowly(word_t *word, const void *call_site)
{
    if (!is_wanted(REPLACE_SPINLOCK)) {
        while (lock_try(word) != 0)
            arch_relax();
        return 0;
    }
    return owners_are_tracked() ? acquire_slowly(word, NEVER, true, call_site)
                                : lock_contended(word, NEVER, call_site);
}

EXPORTED LINE_ALIGNED int pthread_spin_lock(pthread_spinlock_t *lock)
{
    if (LIKELY(!owners_are_tracked() && word_take_free((word_t *)lock)))
        return 0;
    return lock_slowly((word_t *)lock, CALL_SITE());
}

EXPORTED int pthread_spin_trylock(pthread_spinlock_t *lock)
{
    return lock_try((word_t *)lock);
}

EXPORTED LINE_ALIGNED int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    return lock_release((word_t *)lock);
}
