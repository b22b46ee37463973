#include "yield.h"

#include "backoff.h"
#include "base/checkers.h"
#include "os/os.h"

#define CPUS 128 /* more than these share entries */

/* Times are microseconds, and wrap. */
static struct cpu {
    volatile uint32_t contender_seen_at;
    volatile uint32_t paid_off_at; /* when unrelated threads will be within their share again */
    volatile uint32_t yields;      /* only its changing matters */
    char padding[SHARD_BYTES - 3 * sizeof(uint32_t)];
} cpus[CPUS] LINE_ALIGNED;
RACES_BY_DESIGN(cpus);

#define CREDIT (UNRELATED_BURST / MICROSECOND * UNRELATED_SHARE)

static uint32_t microseconds(uint64_t time)
{
    return (uint32_t)(time / MICROSECOND);
}

/* The time until paid_off_at. That is never set more than 2 * CREDIT ahead, so a larger difference
 * has wrapped, and paid_off_at is in the past. */
static uint32_t charge_of(const struct cpu *cpu, uint64_t now)
{
    const uint32_t charge = arch_load(&cpu->paid_off_at) - microseconds(now);
    return charge <= 2 * CREDIT ? charge : 0;
}

static bool is_within_credit(const struct cpu *cpu, uint64_t now)
{
    return charge_of(cpu, now) <= CREDIT;
}

void spk_yield_note_contender(uint64_t now)
{
    arch_store(&cpus[spk_os_cpu() % CPUS].contender_seen_at, microseconds(now));
}

bool spk_may_yield(uint64_t deadline)
{
    const uint64_t now = spk_os_now();
    return has_time_to_yield(now, deadline) && is_within_credit(&cpus[spk_os_cpu() % CPUS], now);
}

bool spk_yield(uint64_t *now)
{
    const uint64_t before = *now;
    struct cpu *cpu = &cpus[spk_os_cpu() % CPUS];

    arch_store(&cpu->contender_seen_at, microseconds(before));
    if (!is_within_credit(cpu, before))
        return false;
    const uint32_t yields = arch_load(&cpu->yields) + 1;
    arch_store(&cpu->yields, yields);
    spk_os_yield();
    *now = spk_os_now();
    arch_store(&own_backoff()->has_own_cpu, arch_load(&cpu->yields) == yields);

    cpu = &cpus[spk_os_cpu() % CPUS];
    const uint64_t unseen = min_u64(microseconds(*now) - arch_load(&cpu->contender_seen_at),
                                    (*now - before) / MICROSECOND);
    if (unseen > UNRELATED_RUNS_FOR / MICROSECOND) {
        const uint64_t charge =
            min_u64(charge_of(cpu, *now) + unseen * UNRELATED_SHARE, 2 * CREDIT);
        arch_store(&cpu->paid_off_at, microseconds(*now) + (uint32_t)charge);
    }
    arch_store(&cpu->contender_seen_at, microseconds(*now));
    return true;
}
