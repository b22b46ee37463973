/*
 * PA-RISC. It has no compare-and-swap, so it brings its own lock word, word/ldcw.h. Linux's
 * kernel-assisted one is never used, since HP-UX has none.
 *
 *   atomic         ldcw on a 16-byte-aligned word; with HP's compiler, through libatomic_ops
 *   first attempt  reads: ldcw takes the line for writing even when it fails
 *   relax          nothing: there is no pause instruction, and no SMT
 *   barriers       the ordered store, stw,ma, to release; sync as the fence
 *   clock          the system's, which reads the interval timer, cr16
 */
#ifndef SPK_ARCH_H
#define SPK_ARCH_H

#include "../volatile_access.h"

#define ARCH_NAME        "hppa"
#define ARCH_READS_FIRST 1
#define ARCH_ONLY_LOADS_AND_CLEARS

#ifdef __HP_cc

#include <atomic_ops.h>

static void hppa_do_nothing(void)
{
}

/* This compiler has no barrier, but must assume that an unknown function touches any memory. */
static inline void arch_compiler_barrier(void)
{
    void (*volatile unknown)(void) = hppa_do_nothing;
    unknown();
}

static inline void arch_fence(void)
{
    arch_compiler_barrier();
}

static inline uint32_t arch_load_and_clear_acquire(volatile uint32_t *cell)
{
    const uint32_t old = (uint32_t)AO_test_and_set_full((volatile AO_TS_t *)cell);
    arch_compiler_barrier();
    return old;
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    arch_compiler_barrier();
    arch_store(cell, value); /* no PA-RISC CPU that was made reorders accesses */
}

#else

static inline void arch_compiler_barrier(void)
{
    __asm__ __volatile__("" ::: "memory");
}

static inline void arch_fence(void)
{
    __asm__ __volatile__("sync" ::: "memory");
}

static inline uint32_t arch_load_and_clear_acquire(volatile uint32_t *cell)
{
    uint32_t old;
    __asm__ __volatile__("ldcw 0(%1),%0" : "=r"(old) : "r"(cell) : "memory");
    return old;
}

/* With no offset this is PA 2.0's ordered store, in a form that PA 1.1 also takes. */
static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    __asm__ __volatile__("stw,ma %1,0(%0)" : : "r"(cell), "r"(value) : "memory");
}

#endif

static inline void arch_relax(void)
{
    arch_compiler_barrier();
}

/* ---- Not atomic: good for hints and counters only ---- */

static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    if (arch_load(cell) != expected)
        return false;
    arch_store(cell, desired);
    return true;
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    if (arch_load_wide(cell) != expected)
        return false;
    arch_store_wide(cell, desired);
    return true;
}

static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    const bool swapped = arch_cas(cell, expected, desired);
    arch_compiler_barrier();
    return swapped;
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    arch_compiler_barrier();
    return arch_cas(cell, expected, desired);
}

#include "../from_cas.h"

#endif
