/* The preloaded functions, and stand-ins for libc's own, in the encoding that the build names. */
#include "preload/pthread_spin.c" /* NOLINT(bugprone-suspicious-include): for its word_read() */

#include "check.h"
#include "waiting.h"

static int lock(void *word)
{
    return pthread_spin_lock(word);
}

static int try_lock(void *word)
{
    return pthread_spin_trylock(word);
}

static int unlock(void *word)
{
    return pthread_spin_unlock(word);
}

/* Wipes any flag, even when it fails. */
static int foreign_try_lock(void *word)
{
    return seam_fetch(word, SEAM_EXCHANGE, LIBC_HELD, SEAM_ACQUIRE) == LIBC_FREE ? 0 : EBUSY;
}

static int foreign_lock(void *word)
{
    while (LIBC_FREE == 1 ? seam_fetch(word, SEAM_ADD, UINT32_MAX, SEAM_ACQUIRE) != 1
                          : foreign_try_lock(word) != 0) {
        call_request(REQUEST_AWAIT_FREE);
        call_ask();
    }
    return 0;
}

static int foreign_unlock(void *word)
{
    arch_store_release(word, LIBC_FREE);
    return 0;
}

/* In glibc on x86 the two are one function, so a program may have come to rely on it. */
static int unlock_by_init(void *word)
{
    return pthread_spin_init(word, PTHREAD_PROCESS_PRIVATE);
}

const unsigned target_kinds = PRELOADED;
const struct protocol *const target_protocol = &mutex_protocol;
const struct action target_actions[] = {
    {'L', 0, lock, unlock},
    {'T', TRIES, try_lock, unlock},
    {'F', WIPES, foreign_lock, foreign_unlock},
    {'X', WIPES | TRIES, foreign_try_lock, foreign_unlock},
    {'I', WIPES, lock, unlock_by_init},
    {0, 0, NULL, NULL},
};

void target_init(void *word, enum lock_kind kind)
{
    (void)kind;
    CHECK_EQUAL(pthread_spin_init(word, PTHREAD_PROCESS_PRIVATE), 0);
}
