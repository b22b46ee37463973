/* For GCC, Clang and Open XL. Branches go by offset: AIX's assembler has no numeric labels. */
#ifndef SPK_ARCH_PPC_ASSEMBLY_H
#define SPK_ARCH_PPC_ASSEMBLY_H

/* Some embedded 32-bit cores fault on the hint, and the build tells if the assembler refuses it. */
#if (defined(__powerpc64__) || defined(_ARCH_PWR4) || defined(_AIX)) &&                            \
    !defined(SPINPARK_NO_LWARX_HINT)
#define PPC_LOCK_HINT ",1"
#else
#define PPC_LOCK_HINT ""
#endif

/* Leaves what it found in `old`. `size` is w or d. */
#define PPC_CAS(size, hint)                                                                        \
    __asm__ __volatile__("l" size "arx %0,0,%1" hint "\n\t"                                        \
                         "cmp" size " %0,%2\n\t"                                                   \
                         "bne- $+12\n\t"                                                           \
                         "st" size "cx. %3,0,%1\n\t"                                               \
                         "bne- $-16"                                                               \
                         : "=&r"(old)                                                              \
                         : "r"(cell), "r"(expected), "r"(desired)                                  \
                         : "cr0", "memory")

static inline void arch_compiler_barrier(void)
{
    __asm__ __volatile__("" ::: "memory");
}

static inline void arch_fence(void)
{
    __asm__ __volatile__("sync" ::: "memory");
}

/* Orders all but a store before a later load. */
static inline void ppc_lwsync(void)
{
#ifdef __NO_LWSYNC__
    arch_fence();
#else
    __asm__ __volatile__("lwsync" ::: "memory");
#endif
}

static inline bool arch_cas(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    uint32_t old;
    PPC_CAS("w", "");
    return old == expected;
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    uintptr_t old;
#if UINTPTR_MAX > UINT32_MAX
    PPC_CAS("d", "");
#else
    PPC_CAS("w", "");
#endif
    return old == expected;
}

#define ARCH_HAS_TEST_AND_SET
static inline bool arch_test_and_set_acquire(volatile uint32_t *cell)
{
    uint32_t old;
    uint32_t scratch;
    __asm__ __volatile__("lwarx %0,0,%2" PPC_LOCK_HINT "\n\t"
                         "andi. %1,%0,1\n\t"
                         "bne- $+16\n\t"
                         "ori %1,%0,1\n\t"
                         "stwcx. %1,0,%2\n\t"
                         "bne- $-20"
                         : "=&r"(old), "=&r"(scratch)
                         : "r"(cell)
                         : "cr0", "memory");
    if (old & 1U)
        return false;
    ppc_lwsync();
    return true;
}

static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    uint32_t old;
    PPC_CAS("w", PPC_LOCK_HINT);
    if (old != expected)
        return false;
    ppc_lwsync();
    return true;
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    ppc_lwsync();
    arch_store(cell, value);
}

#define ARCH_HAS_EXCHANGE
static inline uint32_t arch_exchange_release(volatile uint32_t *cell, uint32_t value)
{
    uint32_t old;
    ppc_lwsync();
    __asm__ __volatile__("lwarx %0,0,%1\n\t"
                         "stwcx. %2,0,%1\n\t"
                         "bne- $-8"
                         : "=&r"(old)
                         : "r"(cell), "r"(value)
                         : "cr0", "memory");
    return old;
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    ppc_lwsync();
    return arch_cas(cell, expected, desired);
}

#endif
