#include "hints.h"

#include "arch.h"
#include "base/arithmetic.h"
#include "base/checkers.h"
#include "base/compiler.h"

/* Several ways, so that a hopeless lock and a good one with the same hash each keep an entry. */
#define SET_BITS 8
#define WAYS     4

static union line {
    struct hints hints;
    char padding[64];
} table[1 << SET_BITS][WAYS] LINE_ALIGNED;
RACES_BY_DESIGN(table);

static struct hints *find(const volatile void *lock)
{
    union line *set = table[hash_bits((uintptr_t)lock, SET_BITS)];
    for (size_t way = 0; way < WAYS; way++)
        if (arch_load_wide(&set[way].hints.lock) == (uintptr_t)lock)
            return &set[way].hints;
    return NULL;
}

static struct hints *evict(const volatile void *lock, uint32_t tick)
{
    union line *set = table[hash_bits((uintptr_t)lock, SET_BITS)];
    struct hints *stalest = &set[0].hints;
    for (size_t way = 1; way < WAYS; way++)
        if (tick - arch_load(&set[way].hints.last_used) > tick - arch_load(&stalest->last_used))
            stalest = &set[way].hints;

    arch_store(&stalest->long_wait_at, 0);
    arch_store(&stalest->history, 0);
    arch_store(&stalest->lean, 0);
    arch_store(&stalest->seats, 0);
    arch_store_wide(&stalest->lock, (uintptr_t)lock);
    return stalest;
}

struct hints *spk_hints_for(const volatile void *lock, uint64_t now)
{
    const uint32_t tick = hints_tick(now);
    struct hints *hints = find(lock);
    if (!hints)
        hints = evict(lock, tick);
    if (arch_load(&hints->last_used) != tick)
        arch_store(&hints->last_used, tick);
    return hints;
}

void spk_hints_note_wake(const volatile void *lock)
{
    struct hints *hints = find(lock);
    if (hints)
        arch_store(&hints->wakes, arch_load(&hints->wakes) + 1);
}

void spk_hints_forget(const volatile void *lock)
{
    struct hints *hints = find(lock);
    if (hints) {
        arch_store_wide(&hints->lock, 0);
        arch_store(&hints->last_used, 0);
    }
}
