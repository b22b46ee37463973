/* A lock that is only ever tried, made of the one true atomic that every CPU has. */
#ifndef SPK_SPINLOCK_H
#define SPK_SPINLOCK_H

#include "arch.h"

#ifdef ARCH_ONLY_LOADS_AND_CLEARS

/* The atomic needs 16-byte alignment, which one of four words is sure to have. */
#define SPINLOCK_WORDS 4
#define SPINLOCK_FREE  1U
#define SPINLOCK_INIT  1, 1, 1, 1

static inline unsigned spinlock_index(const volatile uint32_t *spinlock)
{
    return (unsigned)((0 - (uintptr_t)spinlock) % 16 / sizeof *spinlock);
}

static inline bool spinlock_try(volatile uint32_t *spinlock)
{
    return arch_load_and_clear_acquire(&spinlock[spinlock_index(spinlock)]) != 0;
}

#else

#define SPINLOCK_WORDS 1
#define SPINLOCK_FREE  0U
#define SPINLOCK_INIT  0

static inline unsigned spinlock_index(const volatile uint32_t *spinlock)
{
    (void)spinlock;
    return 0;
}

static inline bool spinlock_try(volatile uint32_t *spinlock)
{
    return arch_test_and_set_acquire(spinlock);
}

#endif

/* Only zero or not matters. On PA-RISC a free one may also hold guard.h's GUARD_PRIVATE. */
static inline bool spinlock_is_free(const volatile uint32_t *spinlock)
{
    return (arch_load(&spinlock[spinlock_index(spinlock)]) != 0) == (SPINLOCK_FREE != 0);
}

/* Pairs with the next spinlock_try(). */
static inline void spinlock_release(volatile uint32_t *spinlock)
{
    arch_store_release(&spinlock[spinlock_index(spinlock)], SPINLOCK_FREE);
}

#endif
