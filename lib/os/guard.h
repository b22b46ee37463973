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

#include "base/shard.h"
#include "os.h"
#include "spinlock.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* Shared guards live in files, and spinpark.h's initialisers repeat the private value. */
#define GUARD_SHARED  SPINLOCK_FREE
#define GUARD_PRIVATE 2U /* plus the id of the process that took it last */

/* Rivals can all lose an election. After this long they hold another. */
#define ELECTION_LASTS SECOND

/* In order, after the word that the atomic uses. */
enum guard_word {
    GUARD_PROCESS = 1,
    GUARD_CANDIDATE,
    GUARD_DOOR
};

struct guard {
    volatile uint32_t words[SPINLOCK_WORDS];
};

static inline void guard_init(struct guard *guard, bool shared)
{
    for (int i = 0; i < SPINLOCK_WORDS; i++)
        guard->words[i] = shared ? GUARD_SHARED : GUARD_PRIVATE;
}

static inline volatile uint32_t *guard_word(struct guard *guard, enum guard_word word)
{
    return &guard->words[(spinlock_index(guard->words) + word) % SPINLOCK_WORDS];
}

static inline uint32_t own_guard_process(void)
{
    return GUARD_PRIVATE + (uint32_t)getpid();
}

static inline bool guard_is_inherited(struct guard *guard)
{
    const bool is_held = !spinlock_is_free(guard->words);
    arch_fence(); /* pairs with guard_claim() */
    const uint32_t process = arch_load(guard_word(guard, GUARD_PROCESS));
    return is_held && process != GUARD_SHARED && process != own_guard_process();
}

static inline void block_signals(sigset_t *before)
{
    sigset_t all;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, before);
}

/*
 * Only one thread may reopen it, or a late one could do so under its next holder. Copies of the
 * library share nothing but the guard, so this is Lamport's splitter, in its last two words.
 */
static inline bool guard_elect(struct guard *guard)
{
    const uint32_t thread = (uint32_t)own_identity();
    const uint32_t process = own_guard_process();

    arch_store(guard_word(guard, GUARD_CANDIDATE), thread);
    arch_fence(); /* pairs with the next one, in a rival */
    if (arch_load(guard_word(guard, GUARD_DOOR)) == process)
        return false;
    arch_store(guard_word(guard, GUARD_DOOR), process);
    arch_fence(); /* pairs with the one before, in a rival */
    return arch_load(guard_word(guard, GUARD_CANDIDATE)) == thread;
}

static inline void guard_reopen(struct guard *guard)
{
    const uint64_t started = spk_os_now();
    sigset_t before;

    block_signals(&before);
    if (guard_elect(guard) && guard_is_inherited(guard))
        spinlock_release(guard->words);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    while (guard_is_inherited(guard)) {
        if (spk_os_now() - started > ELECTION_LASTS) {
            arch_store(guard_word(guard, GUARD_DOOR), GUARD_PRIVATE);
            return;
        }
        spk_os_sleep(MILLISECOND);
    }
}

/* Sleeps, since its holder may have been preempted, and may have a lower priority. */
static inline void guard_await(struct guard *guard)
{
    const int saved_errno = errno;

    while (!spinlock_is_free(guard->words))
        if (guard_is_inherited(guard))
            guard_reopen(guard);
        else
            spk_os_sleep(MICROSECOND);
    errno = saved_errno;
}

/* For a thread that has seen the guard free, so that no hold from before a fork is left. */
static inline void guard_claim(struct guard *guard)
{
    if (arch_load(guard_word(guard, GUARD_PROCESS)) == GUARD_SHARED)
        return;
    arch_store(guard_word(guard, GUARD_PROCESS), own_guard_process());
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
