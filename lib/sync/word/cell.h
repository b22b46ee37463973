/*
 * A word that a protocol changes by compare-and-swap, on any CPU. One that has no such instruction
 * makes the change under a spinlock, with signals blocked so that no handler can deadlock on it.
 */
#ifndef SPK_WORD_CELL_H
#define SPK_WORD_CELL_H

#include "arch.h"
#include "os/os.h"

/* A fence, except that a plain store may still pass a later load. */
static inline void light_fence(void)
{
#ifdef ARCH_IS_TOTALLY_ORDERED
    arch_compiler_barrier();
#else
    arch_fence();
#endif
}

#ifndef ARCH_ONLY_LOADS_AND_CLEARS

struct cell {
    volatile uint32_t bits;
};

static inline void cell_init(struct cell *cell, uint32_t bits)
{
    arch_store_release(&cell->bits, bits);
}

static inline uint32_t cell_read(const struct cell *cell)
{
    return arch_load(&cell->bits);
}

/* Has release ordering. For acquire ordering, follow this or cell_read() with light_fence(). */
static inline bool cell_swap(struct cell *cell, uint32_t expected, uint32_t desired)
{
    return arch_cas_release(&cell->bits, expected, desired);
}

#else

#include "os/spinlock.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

struct cell {
    volatile uint32_t spinlock[SPINLOCK_WORDS];
    volatile uint32_t bits;
};

/* Its holder may have been preempted, and may have a lower priority. */
static inline void cell_await_spinlock(const struct cell *cell)
{
    const int saved_errno = errno;
    while (!spinlock_is_free(cell->spinlock))
        spk_os_sleep(MICROSECOND);
    errno = saved_errno;
}

static inline void cell_init(struct cell *cell, uint32_t bits)
{
    const struct cell fresh = {{SPINLOCK_INIT}, bits};
    *cell = fresh;
    arch_fence(); /* pairs with the first spinlock_try() */
}

/* Waits until whoever wrote this value has released the spinlock, since the caller may go on to
 * free the cell. */
static inline uint32_t cell_read(const struct cell *cell)
{
    const uint32_t bits = arch_load(&cell->bits);
    cell_await_spinlock(cell);
    return bits;
}

static inline bool cell_swap(struct cell *cell, uint32_t expected, uint32_t desired)
{
    sigset_t all;
    sigset_t before;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    while (!spinlock_try(cell->spinlock))
        cell_await_spinlock(cell);
    const bool swapped = arch_cas(&cell->bits, expected, desired);
    spinlock_release(cell->spinlock);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return swapped;
}

#endif

#endif
