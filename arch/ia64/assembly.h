/* For GCC. */
#ifndef SPK_ARCH_IA64_ASSEMBLY_H
#define SPK_ARCH_IA64_ASSEMBLY_H

/* A 32-bit pointer must be widened by addp4, and a 32-bit value may have stray high bits. */
#if UINTPTR_MAX > UINT32_MAX
#define IA64_ADDRESS "mov %[address] = %[cell]\n\t"
#define IA64_WIDE    "8"
#define IA64_EXTEND  "mov"
#else
#define IA64_ADDRESS "addp4 %[address] = 0, %[cell]\n\t"
#define IA64_WIDE    "4"
#define IA64_EXTEND  "zxt4"
#endif

/* Leaves what it found in `old`. */
#define IA64_CAS(extend, form)                                                                     \
    uint64_t address;                                                                              \
    __asm__ __volatile__(IA64_ADDRESS extend " %[old] = %[expected] ;;\n\t"                        \
                                             "mov ar.ccv = %[old] ;;\n\t"                          \
                                             "cmpxchg" form                                        \
                                             " %[old] = [%[address]], %[desired], ar.ccv ;;"       \
                         : [old] "=&r"(old), [address] "=&r"(address)                              \
                         : [cell] "r"(cell), [expected] "r"(expected), [desired] "r"(desired)      \
                         : "ar.ccv", "memory")

static inline void arch_compiler_barrier(void)
{
    __asm__ __volatile__("" ::: "memory");
}

static inline void arch_fence(void)
{
    __asm__ __volatile__("mf" ::: "memory");
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    uintptr_t old;
    IA64_CAS(IA64_EXTEND, IA64_WIDE ".acq");
    return old == expected;
}

static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    uint32_t old;
    IA64_CAS("zxt4", "4.acq");
    return old == expected;
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    uint32_t old;
    IA64_CAS("zxt4", "4.rel");
    return old == expected;
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    uint64_t address;
    __asm__ __volatile__(IA64_ADDRESS ";;\n\t"
                                      "st4.rel [%[address]] = %[value] ;;"
                         : [address] "=&r"(address)
                         : [cell] "r"(cell), [value] "r"(value)
                         : "memory");
}

static inline uint32_t arch_exchange_release(volatile uint32_t *cell, uint32_t value)
{
    uint32_t old;
    uint64_t address;
    __asm__ __volatile__(IA64_ADDRESS "mf ;;\n\t"
                                      "xchg4 %[old] = [%[address]], %[value] ;;"
                         : [old] "=r"(old), [address] "=&r"(address)
                         : [cell] "r"(cell), [value] "r"(value)
                         : "memory");
    return old;
}

static inline void arch_relax(void)
{
    __asm__ __volatile__("hint @pause");
}

#endif
