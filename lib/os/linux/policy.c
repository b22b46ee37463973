#include "policy.h"

#include "arch.h"
#include "base/checkers.h"
#include "base/shard.h"
#include "call.h"
#include "confine.h"
#include "os/os.h"

/* The kernel's constants. It adds a flag to them, far above the mask. */
enum {
    POLICY_ORDINARY = 0,
    POLICY_FIFO = 1,
    POLICY_ROUND_ROBIN = 2,
    POLICY_DEADLINE = 6,
    POLICY_MASK = 7
};

/* Each answer is a policy, below a sum of the thread that asked and the time. */
static volatile uint32_t fresh_answers[SHARDS], lasting_answers[SHARDS];
RACES_BY_DESIGN(fresh_answers);
RACES_BY_DESIGN(lasting_answers);

/* An answer lasts for up to 2^`shift` ns. */
static uint32_t own_policy(volatile uint32_t *answers, unsigned shift)
{
    volatile uint32_t *answer = &answers[hash_bits(own_identity(), SHARD_BITS)];
    const uint32_t known = arch_load(answer);
    const uint32_t asker = (uint32_t)(own_identity() + (spk_os_now() >> shift)) * (POLICY_MASK + 1);

    if (known - asker <= POLICY_MASK)
        return known - asker;

    volatile uint32_t *call = spk_unusual_call_begin();
    if (!call)
        return POLICY_ORDINARY;
    const long result = linux_call(SYS_sched_getscheduler, 0);
    spk_unusual_call_end(call);

    const uint32_t policy = result < 0 ? POLICY_ORDINARY : (uint32_t)result & POLICY_MASK;
    arch_store(answer, asker + policy);
    return policy;
}

bool spk_os_has_deadline_policy(void)
{
    return own_policy(fresh_answers, 20) == POLICY_DEADLINE;
}

bool spk_os_is_real_time(void)
{
    const uint32_t policy = own_policy(lasting_answers, 26);
    return policy == POLICY_FIFO || policy == POLICY_ROUND_ROBIN || policy == POLICY_DEADLINE;
}
