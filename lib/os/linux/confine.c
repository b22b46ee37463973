#include "confine.h"

#include "arch.h"
#include "base/bits.h"
#include "base/checkers.h"
#include "base/compiler.h"
#include "base/shard.h"
#include "os/os.h"

#define COUNT_BITS 5

/* A call that has not ended after this long belongs to a thread that was cancelled or suspended. */
#define CALLS_END_WITHIN SECOND
#define LOOK_EVERY       (200 * MICROSECOND)

enum sort_of_call {
    UNUSUAL_CALL,
    TIMED_SLEEP,
    SORTS_OF_CALL
};

static volatile uint32_t is_confined;
RACES_BY_DESIGN(is_confined);

static struct count {
    volatile uint32_t under_way[SORTS_OF_CALL];
    char padding[SHARD_BYTES - SORTS_OF_CALL * sizeof(uint32_t)];
} counts[1 << COUNT_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(counts);

static volatile uint32_t *begin(enum sort_of_call sort)
{
    volatile uint32_t *under_way = &counts[own_hash(COUNT_BITS)].under_way[sort];

    (void)add_with_release(under_way, 1);
    return under_way;
}

static void await_end(enum sort_of_call sort)
{
    uint64_t slept = 0; /* the clock may be forbidden already */

    for (const struct count *count = counts; count < counts + (1 << COUNT_BITS); count++)
        for (; arch_load(&count->under_way[sort]) && slept < CALLS_END_WITHIN; slept += LOOK_EVERY)
            spk_os_sleep(LOOK_EVERY);
}

bool spk_os_is_confined(void)
{
    return arch_load(&is_confined) != 0;
}

volatile uint32_t *spk_unusual_call_begin(void)
{
    volatile uint32_t *under_way = begin(UNUSUAL_CALL);

    arch_fence(); /* pairs with spk_os_confine() */
    if (!spk_os_is_confined())
        return under_way;
    spk_unusual_call_end(under_way);
    return NULL;
}

volatile uint32_t *spk_timed_sleep_begin(void)
{
    return begin(TIMED_SLEEP);
}

void spk_unusual_call_end(volatile uint32_t *under_way)
{
    (void)add_with_release(under_way, UINT32_MAX); /* pairs with await_end() */
}

/* A filter may bind every thread at once, even one that is preempted on its way into a call. */
void spk_os_confine(void)
{
    arch_store(&is_confined, 1);
    arch_fence(); /* pairs with spk_unusual_call_begin() */
    await_end(UNUSUAL_CALL);
}

void spk_os_await_timed_sleeps(void)
{
    await_end(TIMED_SLEEP);
}

void spk_unusual_calls_after_fork(void)
{
    for (struct count *count = counts; count < counts + (1 << COUNT_BITS); count++)
        for (int sort = 0; sort < SORTS_OF_CALL; sort++)
            if (arch_load(&count->under_way[sort]))
                arch_store(&count->under_way[sort], 0);
}
