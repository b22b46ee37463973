#include "origins.h"

#include "base/arithmetic.h"
#include "profile/format/recording.h"
#include "profile/format/shared.h"
#include "stacks.h"

#include <stddef.h>

#define SET_BITS 14
#define WAYS     4

/* An entry is never evicted, because the locks that matter most are often the oldest. */
static struct origin {
    uintptr_t lock;
    uint32_t stack;
} origins[1 << SET_BITS][WAYS];

static struct origin *find(uintptr_t lock, uintptr_t wanted)
{
    struct origin *set = origins[hash_bits(lock, SET_BITS)];

    for (size_t way = 0; way < WAYS; way++)
        if (LOAD(set[way].lock) == wanted)
            return &set[way];
    return NULL;
}

void spk_origin_note(uintptr_t lock, const void *call_site)
{
    struct origin *origin = find(lock, 0);

    if (origin && CLAIM(origin->lock, 0, lock))
        STORE(origin->stack, spk_stack_capture(call_site, NO_TAKER, FEW_FRAMES, 0));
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
