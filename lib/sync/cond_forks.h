/*
 * Whether a private condition's waiters are this process's, or were left behind by a fork. The
 * condition has the generation of their process. Waiters of another generation are surely gone, and
 * a wait drops only those.
 *
 * Four bits can repeat in a descendant. Waiters that are gone then stay counted, which harms only
 * cond_destroy(). So such a process keeps a census of its own waits, by a hash of the condition.
 */
#ifndef SPK_COND_FORKS_H
#define SPK_COND_FORKS_H

#include "os/cell.h"
#include "os/copies.h"

#define GENERATIONS 16

/* All copies of the library must agree on it, though some were loaded after a fork. */
static inline uint32_t own_generation(void)
{
    return (spk_os_joins_copies() ? spk_common->forks : spk_os_process_id()) % GENERATIONS;
}

/* False in a child's earlier fork handlers, since ours has yet to count the fork. Also false in the
 * parent at that time, if a sandbox hides the process id. */
static inline bool knows_generation(void)
{
    const uint32_t forking = arch_load(&spk_common->forking);
    light_fence(); /* pairs with after_fork() */
    return !forking || forking == spk_os_process_id();
}

/* Whether vanished waiters may have this generation, and no other table is known to count waits. */
static inline bool keeps_census(void)
{
    return spk_common->ancestors && (spk_common->ancestors >> own_generation() & 1) &&
           !spk_common->has_rival;
}

/* This process's count of its waits on the condition, or NULL. */
static inline struct cell *census_of(const volatile void *cond)
{
    return keeps_census() ? &spk_common->census[hash_bits((uintptr_t)cond, CENSUS_HASH_BITS)]
                          : NULL;
}

/* Its swap pairs with the fence in cond_destroy(). A wait may have begun before a fork. */
static inline void census_add(struct cell *census, int change)
{
    for (uint32_t waits; census && ((waits = cell_read(census)) || change > 0);)
        if (cell_swap(census, waits, waits + (uint32_t)change))
            return;
}

/* For a waiter that has just left. False if that is not known. */
static inline bool is_only_waiter(const volatile void *cond)
{
    const struct cell *census = census_of(cond);

    light_fence(); /* pairs with the swap in notify(), whose waiters the census has by now */
    return census && cell_read(census) == 1;
}

/* A copy that cannot be found has a census of its own, so its waiters get time to leave. A fork
 * that runs no handlers may go unseen, but a process with one thread surely has no waiter. */
static inline bool has_no_own_waiter(const struct cell *census, bool is_overdue)
{
    return (census && !cell_read(census) && (is_overdue || spk_os_joins_copies())) ||
           (is_overdue && spk_os_is_only_thread());
}

static inline void conds_before_fork(void)
{
    spk_common->lineage = spk_common->ancestors | 1U << own_generation();
}

static inline void conds_after_fork(void)
{
    spk_common->forks++;
    spk_common->ancestors = spk_common->lineage;
    if (keeps_census())
        for (int i = 0; i < 1 << CENSUS_HASH_BITS; i++)
            cell_init(&spk_common->census[i], 0, false);
}

#endif
