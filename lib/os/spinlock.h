/* A lock that is only ever tried, made of the one true atomic that every CPU has. */
#ifndef SPK_LATCH_H
#define SPK_LATCH_H

#include "arch.h"

#ifdef ARCH_ONLY_LOADS_AND_CLEARS

/* The atomic needs 16-byte alignment, which one of four words is sure to have. */
#define LATCH_WORDS 4
#define LATCH_OPEN  1U
#define LATCH_INIT  1, 1, 1, 1

static inline unsigned latch_index(const volatile uint32_t *latch)
{
    return (unsigned)((0 - (uintptr_t)latch) % 16 / sizeof *latch);
}

static inline bool latch_try(volatile uint32_t *latch)
{
    return arch_load_and_clear_acquire(&latch[latch_index(latch)]) != 0;
}

#else

#define LATCH_WORDS 1
#define LATCH_OPEN  0U
#define LATCH_INIT  0

static inline unsigned latch_index(const volatile uint32_t *latch)
{
    (void)latch;
    return 0;
}

static inline bool latch_try(volatile uint32_t *latch)
{
    return arch_test_and_set_acquire(latch);
}

#endif

static inline bool latch_is_open(const volatile uint32_t *latch)
{
    return arch_load(&latch[latch_index(latch)]) == LATCH_OPEN;
}

/* Pairs with the next latch_try(). */
static inline void latch_open(volatile uint32_t *latch)
{
    arch_store_release(&latch[latch_index(latch)], LATCH_OPEN);
}

#endif
