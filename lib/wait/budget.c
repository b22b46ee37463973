#include "budget.h"

#include "arch.h"
#include "base/checkers.h"
#include "base/compiler.h"

#define INDEX_BITS 12
#define TAG_BITS   (31 - HISTORY_BITS)

/* Each entry holds a history and, above it, a tag from the hash of its lock's address. */
static volatile uint32_t histories[1 << INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(histories);

/* The history that a lock without an entry starts from. Only each lock's first spin updates it, so
 * one hopeless lock does not shrink the budget of every new one. */
static volatile uint32_t first_spins LINE_ALIGNED;
RACES_BY_DESIGN(first_spins);

static volatile uint32_t *entry_of(const volatile void *lock)
{
    return &histories[hash_bits((uintptr_t)lock, INDEX_BITS)];
}

/* Never 0, which is an empty entry's. */
static uint32_t tag_of(const volatile void *lock)
{
    return (2 * hash_bits((uintptr_t)lock, INDEX_BITS + TAG_BITS) + 1) << HISTORY_BITS;
}

static bool is_own(uint32_t entry, const volatile void *lock)
{
    return (entry ^ tag_of(lock)) >> HISTORY_BITS == 0;
}

spin_history spk_history_of(const volatile void *lock)
{
    const uint32_t entry = arch_load(entry_of(lock));
    return is_own(entry, lock) ? entry ^ tag_of(lock) : arch_load(&first_spins);
}

/* Writes nothing while a lock keeps succeeding, so its entry stays in every CPU's cache. */
void spk_history_learn(const volatile void *lock, bool won)
{
    const uint32_t entry = arch_load(entry_of(lock));
    const spin_history history = spk_history_of(lock);
    const spin_history learned = history_after_spin(history, won);

    if (INHERITS_BUDGET && !is_own(entry, lock) && learned != history)
        arch_store(&first_spins, learned);
    if (entry != (tag_of(lock) | learned))
        arch_store(entry_of(lock), tag_of(lock) | learned);
}

void spk_history_forget(const volatile void *lock)
{
    if (is_own(arch_load(entry_of(lock)), lock))
        arch_store(entry_of(lock), 0);
}
