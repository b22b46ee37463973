/*
 * What a CPU port supplies, in arch/CPU/arch.h. The build puts one such directory on the include
 * path. A port also defines:
 *
 *   ARCH_NAME         a string for the start-up printout
 *   ARCH_READS_FIRST  1 if a lock's very first attempt should read before it tries the atomic
 *
 * A port defines ARCH_HAS_UNLOCKED_CAS if it has an arch_cas_unlocked() that is cheaper than
 * arch_cas_release(). That is a load and a releasing store which no interrupt can separate, though
 * another CPU's write can. If it fails, it may store what it loaded.
 *
 * It defines ARCH_IS_TOTALLY_ORDERED if the CPU lets nothing but a plain store pass a later load.
 *
 * It defines ARCH_HAS_PREFETCH if it has an arch_prefetch_for_write(), after which a load and a
 * write fetch the cell's cache line only once.
 *
 * A CPU without compare-and-swap defines ARCH_ONLY_LOADS_AND_CLEARS and supplies
 * arch_load_and_clear_acquire(), on which lib/os/spinlock.h and lib/sync/word/ldcw.h build. What
 * remains is hints and counters, for which a load and a store may stand in for each
 * read-modify-write below.
 */
#ifndef SPK_ARCH_CONTRACT_H
#define SPK_ARCH_CONTRACT_H

#include <stdbool.h>
#include <stdint.h>

/* Indivisible but unordered. */
static inline uint32_t arch_load(const volatile uint32_t *cell);
static inline void arch_store(volatile uint32_t *cell, uint32_t value);
static inline uintptr_t arch_load_wide(const volatile uintptr_t *cell);
static inline void arch_store_wide(volatile uintptr_t *cell, uintptr_t value);

/* No compare-and-swap fails spuriously. These two are unordered. */
static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired);
static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired);

/* Taking a lock. Each pairs with the release that freed it. Test-and-set sets bit 0, leaves the
 * other bits alone, and returns whether bit 0 was clear. */
static inline bool arch_test_and_set_acquire(volatile uint32_t *cell);
static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired);

/* Freeing a lock. Each pairs with the next acquire. */
static inline void arch_store_release(volatile uint32_t *cell, uint32_t value);
static inline uint32_t arch_exchange_release(volatile uint32_t *cell, uint32_t value);
static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired);

/* Orders everything, a store before a later load included. */
static inline void arch_fence(void);

/* Stops only the compiler from moving accesses across it. */
static inline void arch_compiler_barrier(void);

/* One short pause in a polling loop. Leaves the hardware thread's priority as it found it. */
static inline void arch_relax(void);

#endif
