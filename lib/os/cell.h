/* A word that a protocol changes by compare-and-swap, or under a guard if the CPU has none. */
#ifndef SPK_CELL_H
#define SPK_CELL_H

#include "arch.h"
#include "os.h"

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

static inline void cell_init(struct cell *cell, uint32_t bits, bool shared)
{
    (void)shared;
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

#include "guard.h"

struct cell {
    struct guard guard;
    volatile uint32_t bits;
};

static inline void cell_init(struct cell *cell, uint32_t bits, bool shared)
{
    guard_init(&cell->guard, shared);
    cell->bits = bits;
    arch_fence(); /* pairs with the first guard_enter() */
}

/* Waits until whoever wrote this value has left the guard, since the caller may free the cell. */
static inline uint32_t cell_read(const struct cell *cell)
{
    const uint32_t bits = arch_load(&cell->bits);
    guard_await((struct guard *)&cell->guard);
    return bits;
}

static inline bool cell_swap(struct cell *cell, uint32_t expected, uint32_t desired)
{
    sigset_t before;

    guard_enter(&cell->guard, &before);
    const bool swapped = arch_cas(&cell->bits, expected, desired);
    guard_leave(&cell->guard, &before);
    return swapped;
}

#endif

#endif
