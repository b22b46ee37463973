#include "confine.h"

#include "arch.h"
#include "base/bits.h"
#include "base/checkers.h"
#include "base/compiler.h"
#include "base/shard.h"
#include "call.h"

#define COUNT_BITS 5

#define FUTEX_WAIT_PRIVATELY 128 /* musl ships no kernel headers */

/* A call that has not ended after this long belongs to a thread that was cancelled or suspended. */
#define CALLS_END_WITHIN SECOND
#define LOOK_EVERY       (200 * MICROSECOND)

enum sort_of_call {
    UNUSUAL_CALL,
    TIMED_SLEEP,
    SORTS_OF_CALL
};

static volatile uint32_t is_forbidden[SORTS_OF_CALL];
RACES_BY_DESIGN(is_forbidden);

static struct count {
    volatile uint32_t under_way[SORTS_OF_CALL];
    char padding[SHARD_BYTES - SORTS_OF_CALL * sizeof(uint32_t)];
} counts[1 << COUNT_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(counts);

static volatile uint32_t *begin(enum sort_of_call sort)
{
    volatile uint32_t *under_way = &counts[own_hash(COUNT_BITS)].under_way[sort];

    (void)add_with_release(under_way, 1);
    arch_fence(); /* pairs with forbid() */
    if (!arch_load(&is_forbidden[sort]))
        return under_way;
    spk_unusual_call_end(under_way);
    return NULL;
}

/* A filter may bind every thread at once, even one that is preempted on its way into a call. */
static void forbid(enum sort_of_call sort)
{
    const struct kernel_timespec pause = kernel_timespec(LOOK_EVERY);
    const uint32_t nobodys = 0;
    uint64_t slept = 0; /* the clock may be forbidden already */

    if (arch_load(&is_forbidden[TIMED_SLEEP]))
        return;
    arch_store(&is_forbidden[sort], 1);
    arch_fence(); /* pairs with begin() */
    for (const struct count *count = counts; count < counts + (1 << COUNT_BITS); count++)
        for (; arch_load(&count->under_way[sort]) && slept < CALLS_END_WITHIN; slept += LOOK_EVERY)
            (void)linux_call(CALL_FUTEX, &nobodys, FUTEX_WAIT_PRIVATELY, 0, &pause);
}

void spk_os_confine(void)
{
    forbid(UNUSUAL_CALL);
}

void spk_os_forbid_timed_sleeps(void)
{
    forbid(TIMED_SLEEP);
}

bool spk_os_is_confined(void)
{
    return arch_load(&is_forbidden[UNUSUAL_CALL]) != 0;
}

volatile uint32_t *spk_unusual_call_begin(void)
{
    return begin(UNUSUAL_CALL);
}

volatile uint32_t *spk_timed_sleep_begin(void)
{
    return begin(TIMED_SLEEP);
}

void spk_unusual_call_end(volatile uint32_t *under_way)
{
    (void)add_with_release(under_way, UINT32_MAX); /* pairs with the loop in forbid() */
}

void spk_unusual_calls_after_fork(void)
{
    for (struct count *count = counts; count < counts + (1 << COUNT_BITS); count++)
        for (int sort = 0; sort < SORTS_OF_CALL; sort++)
            if (arch_load(&count->under_way[sort]))
                arch_store(&count->under_way[sort], 0);
}
