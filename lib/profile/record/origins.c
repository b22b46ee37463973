#include "origins.h"

#include "base/arithmetic.h"
#include "profile/format/shared.h"
#include "stacks.h"

#include <stddef.h>

#define SET_BITS 14
#define WAYS     4

#define CALL_SITE_BITS  10
#define STACKS_PER_SITE 256

/* An entry is never evicted, because the locks that matter most are often the oldest. */
static struct origin {
    uintptr_t lock;
    uint32_t stack;
    bool is_shared;
} origins[1 << SET_BITS][WAYS];

static uint32_t stacks_taken[1 << CALL_SITE_BITS];

static struct origin *find(uintptr_t lock, uintptr_t wanted)
{
    struct origin *set = origins[hash_bits(lock, SET_BITS)];

    for (size_t way = 0; way < WAYS; way++)
        if (LOAD(set[way].lock) == wanted)
            return &set[way];
    return NULL;
}

void spk_origin_note(uintptr_t lock, bool is_shared, const void *call_site)
{
    uint32_t *taken = &stacks_taken[hash_bits((uintptr_t)call_site, CALL_SITE_BITS)];
    struct origin *origin = find(lock, 0);

    if (!origin || !CLAIM(origin->lock, 0, lock))
        return;
    STORE(origin->is_shared, is_shared);
    if (LOAD(*taken) < STACKS_PER_SITE) {
        ADD(*taken, 1);
        STORE(origin->stack, spk_stack_capture(call_site, NO_TAKER));
    } else {
        STORE(origin->stack, spk_stack_of_call(call_site));
    }
}

void spk_origin_forget(uintptr_t lock)
{
    struct origin *origin = find(lock, lock);
    if (origin)
        STORE(origin->lock, 0);
}

uint32_t spk_origin_of(uintptr_t lock)
{
    const struct origin *origin = find(lock, lock);
    return origin ? LOAD(origin->stack) : 0;
}

bool spk_origin_is_shared(uintptr_t lock)
{
    const struct origin *origin = find(lock, lock);
    return origin && LOAD(origin->is_shared);
}
