/*
 * Whether a private condition's waiters are this process's, or were left behind by a fork. The
 * condition has the fork depth of their process, in four bits. Where those could have wrapped, the
 * process also sets a bit for each condition that it waits on, by a hash of the address.
 */
#ifndef SPK_COND_FORKS_H
#define SPK_COND_FORKS_H

#include "base/bits.h"
#include "os/copies.h"
#include "word/cell.h"

#define COND_FORK     (1U << 28)
#define FORKS_WRAP_AT 16

/* False in a child's earlier fork handlers, since ours has yet to count the fork. Also false in the
 * parent at that time, if a sandbox hides the process id. */
static inline bool knows_fork_depth(void)
{
    const uint32_t forking = arch_load(&spk_common->forking);
    light_fence(); /* pairs with after_fork() */
    return !forking || forking == spk_os_process_id();
}

/* Another copy of the library may have set its bits in a table of its own. */
static inline bool is_from_another_process(const volatile void *cond, uint32_t sequence)
{
    const uint32_t hash = hash_bits((uintptr_t)cond, WAITED_HASH_BITS);

    return sequence / COND_FORK != spk_common->forks % FORKS_WRAP_AT ||
           (spk_common->forks >= FORKS_WRAP_AT && !spk_common->has_rival &&
            !(arch_load(&spk_common->waited_on[hash / 32]) >> hash % 32 & 1));
}

static inline void note_waited_on(const volatile void *cond)
{
    const uint32_t hash = hash_bits((uintptr_t)cond, WAITED_HASH_BITS);

    set_flag(&spk_common->waited_on[hash / 32], 1U << hash % 32, true);
}

/* Reading first spares the child a copy of a page in which nothing changes. */
static inline void conds_after_fork(void)
{
    spk_common->forks++;
    for (int i = 0; i < (1 << WAITED_HASH_BITS) / 32; i++)
        if (arch_load(&spk_common->waited_on[i]))
            arch_store(&spk_common->waited_on[i], 0);
}

#endif
