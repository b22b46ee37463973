#include "confine.h"

#include "arch.h"
#include "base/checkers.h"
#include "base/compiler.h"
#include "base/shard.h"
#include "os/os.h"

#define COUNT_BITS 5

/* A call that has not ended after this long belongs to a thread that was cancelled or suspended. */
#define CALLS_END_WITHIN SECOND
#define LOOK_EVERY       (200 * MICROSECOND)

static volatile uint32_t is_confined;
RACES_BY_DESIGN(is_confined);

static struct count {
    volatile uint32_t under_way;
    char padding[SHARD_BYTES - sizeof(uint32_t)];
} counts[1 << COUNT_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(counts);

static void add(volatile uint32_t *cell, uint32_t amount)
{
    uint32_t before;

    do {
        before = arch_load(cell);
    } while (!arch_cas_release(cell, before, before + amount));
}

bool spk_os_is_confined(void)
{
    return arch_load(&is_confined) != 0;
}

volatile uint32_t *spk_unusual_call_begin(void)
{
    volatile uint32_t *under_way = &counts[own_hash(COUNT_BITS)].under_way;

    add(under_way, 1);
    arch_fence(); /* pairs with spk_os_confine() */
    if (!spk_os_is_confined())
        return under_way;
    spk_unusual_call_end(under_way);
    return NULL;
}

void spk_unusual_call_end(volatile uint32_t *under_way)
{
    add(under_way, UINT32_MAX);
}

/* A filter may bind every thread at once, even one that is preempted on its way into a call. */
void spk_os_confine(void)
{
    uint64_t slept = 0; /* the clock may be forbidden already */

    arch_store(&is_confined, 1);
    arch_fence(); /* pairs with spk_unusual_call_begin() */
    for (const struct count *count = counts; count < counts + (1 << COUNT_BITS); count++)
        for (; arch_load(&count->under_way) && slept < CALLS_END_WITHIN; slept += LOOK_EVERY)
            spk_os_sleep(LOOK_EVERY);
}

void spk_unusual_calls_after_fork(void)
{
    for (struct count *count = counts; count < counts + (1 << COUNT_BITS); count++)
        if (arch_load(&count->under_way))
            arch_store(&count->under_way, 0);
}
