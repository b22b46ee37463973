/* POSIX spinlocks on the same algorithm, in place and in libc's encoding. */
#define OBSERVED_KIND KIND_REPLACED_SPINLOCK
#define REPLACED_KIND REPLACE_SPINLOCK
#define may_wake()    arch_load(&spk_spinlocks_may_wake)

#include "replacing.h"

#ifdef SPINPARK_PRELOAD_WORD
#include SPINPARK_PRELOAD_WORD
#else
#include "sync/word/libc.h"
#endif

#include "sync/mutex.h"

#include "base/checkers.h"
#include "init.h"

#include <pthread.h>

const bool spk_is_preload = true;

volatile uint32_t spk_spinlocks_may_wake = true;
RACES_BY_DESIGN(spk_spinlocks_may_wake);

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

/* Where spinlocks are not, or no longer, to be replaced, this waits as libc does. */
static OUT_OF_LINE int lock_slowly(word_t *word, const void *call_site)
{
    if (is_wanted(REPLACE_SPINLOCK) &&
        (owners_are_tracked() ? acquire_slowly(word, NEVER, true, call_site)
                              : lock_contended(word, NEVER, call_site)) == 0)
        return 0;
    while (lock_try(word) != 0)
        arch_relax();
    return 0;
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
