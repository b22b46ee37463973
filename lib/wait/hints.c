#include "hints.h"

#include "arch.h"
#include "base/arithmetic.h"
#include "base/compiler.h"

/* Several ways, so that a hopeless lock and a good one with the same hash each keep an entry. */
#define SET_BITS 8
#define WAYS     4

static union line {
    struct advice advice;
    char padding[64];
} table[1 << SET_BITS][WAYS] LINE_ALIGNED;

static struct advice *find(const volatile void *lock)
{
    union line *set = table[scatter((uintptr_t)lock, SET_BITS)];
    for (size_t way = 0; way < WAYS; way++)
        if (arch_load_wide(&set[way].advice.lock) == (uintptr_t)lock)
            return &set[way].advice;
    return NULL;
}

static struct advice *evict(const volatile void *lock, uint32_t tick)
{
    union line *set = table[scatter((uintptr_t)lock, SET_BITS)];
    struct advice *stalest = &set[0].advice;
    for (size_t way = 1; way < WAYS; way++)
        if (tick - arch_load(&set[way].advice.last_used) > tick - arch_load(&stalest->last_used))
            stalest = &set[way].advice;

    arch_store(&stalest->long_wait_at, 0);
    arch_store(&stalest->history, 0);
    arch_store(&stalest->lean, 0);
    arch_store(&stalest->seats, 0);
    arch_store_wide(&stalest->lock, (uintptr_t)lock);
    return stalest;
}

struct advice *spk_advice_for(const volatile void *lock, uint64_t now)
{
    const uint32_t tick = advice_tick(now);
    struct advice *advice = find(lock);
    if (!advice)
        advice = evict(lock, tick);
    if (arch_load(&advice->last_used) != tick)
        arch_store(&advice->last_used, tick);
    return advice;
}

void spk_advice_note_wake(const volatile void *lock)
{
    struct advice *advice = find(lock);
    if (advice)
        arch_store(&advice->wakes, arch_load(&advice->wakes) + 1);
}

void spk_advice_forget(const volatile void *lock)
{
    struct advice *advice = find(lock);
    if (advice) {
        arch_store_wide(&advice->lock, 0);
        arch_store(&advice->last_used, 0);
    }
}
