/* The three-state futex mutex, as in glibc: free, held, and held with possible sleepers. */
#ifndef MODEL_FUTEX_MUTEX_H
#define MODEL_FUTEX_MUTEX_H

#include "arch.h"
#include "base/arithmetic.h"
#include "os/os.h"

static void lock_futex_mutex(volatile uint32_t *word)
{
    const struct os_queue queue = {.word = word};

    if (arch_cas_acquire(word, 0, 1))
        return;
    if (arch_load(word) == 2)
        spk_os_wait(queue, 2, false, NEVER);
    while (arch_exchange_release(word, 2) != 0)
        spk_os_wait(queue, 2, false, NEVER);
}

static void unlock_futex_mutex(volatile uint32_t *word)
{
    if (arch_exchange_release(word, 0) == 2)
        spk_os_wake((struct os_queue){.word = word}, false);
}

#endif
