/*
 * A spinlock around a few instructions, for a CPU that has no compare-and-swap. Its holder blocks
 * signals, so no handler can deadlock on it.
 *
 * A fork can copy it while another thread holds it. So a private guard's taker first writes its
 * process in one of the words that the atomic does not use. A guard that is held and names another
 * process is inherited, and the child reopens it.
 */
#ifndef SPK_GUARD_H
#define SPK_GUARD_H

#include "copies.h"
#include "os.h"
#include "spinlock.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* Shared guards live in files, and spinpark.h's initialisers repeat the private value. */
#define GUARD_SHARED  SPINLOCK_FREE
#define GUARD_PRIVATE 2U /* plus the id of the process that took it last */

struct guard {
    volatile uint32_t words[SPINLOCK_WORDS];
};

static inline void guard_init(struct guard *guard, bool shared)
{
    for (int i = 0; i < SPINLOCK_WORDS; i++)
        guard->words[i] = shared ? GUARD_SHARED : GUARD_PRIVATE;
}

static inline volatile uint32_t *guard_process(struct guard *guard)
{
    return &guard->words[(spinlock_index(guard->words) + 1) % SPINLOCK_WORDS];
}

static inline uint32_t own_guard_process(void)
{
    return GUARD_PRIVATE + (uint32_t)getpid();
}

static inline bool guard_is_inherited(struct guard *guard)
{
    const bool is_held = !spinlock_is_free(guard->words);
    arch_fence(); /* pairs with guard_claim() */
    const uint32_t process = arch_load(guard_process(guard));
    return is_held && process != GUARD_SHARED && process != own_guard_process();
}

static inline void block_signals(sigset_t *before)
{
    sigset_t all;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, before);
}

/* One thread at a time, or a late one could reopen the guard under its next holder. */
static inline bool guard_reopen(struct guard *guard)
{
    volatile uint32_t *reopening = spk_common->reopening;
    sigset_t before;

    block_signals(&before);
    const bool is_alone = spinlock_try(reopening);
    if (is_alone) {
        if (guard_is_inherited(guard))
            spinlock_release(guard->words);
        spinlock_release(reopening);
    }
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_alone;
}

/* Sleeps, since its holder may have been preempted, and may have a lower priority. */
static inline void guard_await(struct guard *guard)
{
    const int saved_errno = errno;

    while (!spinlock_is_free(guard->words))
        if (!guard_is_inherited(guard) || !guard_reopen(guard))
            spk_os_sleep(MICROSECOND);
    errno = saved_errno;
}

/* For a thread that has seen the guard free, so that no hold from before a fork is left. */
static inline void guard_claim(struct guard *guard)
{
    if (arch_load(guard_process(guard)) == GUARD_SHARED)
        return;
    arch_store(guard_process(guard), own_guard_process());
    arch_fence(); /* pairs with guard_is_inherited() */
}

static inline void guard_enter(struct guard *guard, sigset_t *before)
{
    block_signals(before);
    do {
        guard_await(guard);
        guard_claim(guard);
    } while (!spinlock_try(guard->words));
}

static inline void guard_leave(struct guard *guard, const sigset_t *before)
{
    spinlock_release(guard->words);
    (void)pthread_sigmask(SIG_SETMASK, before, NULL);
}

#endif
