/*
 * Every reason for a release to be more than a plain store, in one cell per hash of the lock's
 * address, so that the fast path tests them all with one load. Locks that share a cell share its
 * detours, which costs them an atomic release and nothing else.
 */
#ifndef SPK_DETOUR_H
#define SPK_DETOUR_H

#include "arch.h"
#include "base/arithmetic.h"
#include "base/compiler.h"

#define DETOUR_BITS  8
#define DETOUR_CELLS (1 << DETOUR_BITS)

/* A cell holds exactly DETOUR_NONE when there is no reason. Zero, as at load time, is a detour. */
#define DETOUR_NONE    1U /* cleared in every cell while the process takes care (care.h) */
#define DETOUR_TRIAL   2U /* turns are being counted (pace.h) */
#define DETOUR_WATCHES 4U /* and upwards: the number of watches (watch.h) */

extern INTERNAL volatile uint32_t spk_detours[DETOUR_CELLS];

static inline uint32_t detour_index(const volatile void *lock)
{
    return hash_bits((uintptr_t)lock, DETOUR_BITS);
}

static inline volatile uint32_t *detour_cell(const volatile void *lock)
{
    return &spk_detours[detour_index(lock)];
}

#endif
