/* For HP's compiler, which has intrinsics instead of inline assembly. */
#ifndef SPK_ARCH_IA64_INTRINSICS_H
#define SPK_ARCH_IA64_INTRINSICS_H

#include <machine/sys/inline.h>

/* Keeps the compiler from moving memory accesses across an intrinsic, either way. */
#define IA64_BOTH_WAYS ((_Asm_fence)(_UP_MEM_FENCE | _DOWN_MEM_FENCE))

#if UINTPTR_MAX > UINT32_MAX
#define IA64_WIDE _SZ_D
#else
#define IA64_WIDE _SZ_W
#endif

static inline void arch_compiler_barrier(void)
{
    _Asm_sched_fence();
}

static inline void arch_fence(void)
{
    _Asm_mf();
}

static inline bool arch_cas_wide(volatile uintptr_t *cell, uintptr_t expected, uintptr_t desired)
{
    _Asm_mov_to_ar(_AREG_CCV, (uint64_t)expected, IA64_BOTH_WAYS);
    return (uintptr_t)_Asm_cmpxchg(IA64_WIDE, _SEM_ACQ, cell, desired, _LDHINT_NONE,
                                   IA64_BOTH_WAYS) == expected;
}

static inline bool arch_cas_acquire(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    _Asm_mov_to_ar(_AREG_CCV, (uint64_t)expected, IA64_BOTH_WAYS);
    return (uint32_t)_Asm_cmpxchg(_SZ_W, _SEM_ACQ, cell, desired, _LDHINT_NONE, IA64_BOTH_WAYS) ==
           expected;
}

static inline bool arch_cas_release(volatile uint32_t *cell, uint32_t expected, uint32_t desired)
{
    _Asm_mov_to_ar(_AREG_CCV, (uint64_t)expected, IA64_BOTH_WAYS);
    return (uint32_t)_Asm_cmpxchg(_SZ_W, _SEM_REL, cell, desired, _LDHINT_NONE, IA64_BOTH_WAYS) ==
           expected;
}

static inline void arch_store_release(volatile uint32_t *cell, uint32_t value)
{
    _Asm_mf(); /* a volatile store releases too, but not under +Ovolatile=__unordered */
    arch_store(cell, value);
}

static inline uint32_t arch_exchange_release(volatile uint32_t *cell, uint32_t value)
{
    _Asm_mf();
    return (uint32_t)_Asm_xchg(_SZ_W, cell, value, _LDHINT_NONE);
}

static inline void arch_relax(void)
{
    _Asm_hint(_HINT_PAUSE);
}

#endif
