#include "spinners.h"

#include "backoff.h"
#include "base/checkers.h"

#define INDEX_BITS 8

static struct entry {
    volatile uintptr_t word; /* that the latest spinner came for */
    volatile uint32_t cell;
    volatile uint32_t gate; /* counts its openings */
    char padding[SHARD_BYTES - sizeof(uintptr_t) - 2 * sizeof(uint32_t)];
} table[1 << INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(table);

static struct entry *entry_of(const volatile void *word)
{
    return &table[hash_bits((uintptr_t)word, INDEX_BITS)];
}

bool spk_spinners_look_dead(uint32_t bits)
{
    return own_add(&own_backoff()->releases, 1) % CHECK_SPINNERS_EVERY == 0 &&
           !spinners_awake(bits, spk_os_now());
}

volatile uint32_t *spk_spinners_cell(const volatile void *word)
{
    return &entry_of(word)->cell;
}

void spk_spinners_note_lock(const volatile void *word)
{
    arch_store_wide(&entry_of(word)->word, (uintptr_t)word);
}

bool spk_spinners_find_gate(const volatile void *word, struct os_queue *gate, uint32_t *expected)
{
    const struct os_queue queue = {.word = &entry_of(word)->gate};

    *gate = queue;
    *expected = arch_load(queue.word);
    arch_fence(); /* reads the gate before the cell; pairs with the release that opens it */
    return arch_load_wide(&entry_of(word)->word) == (uintptr_t)word;
}

struct os_queue spk_spinners_open_gate(const volatile void *word)
{
    volatile uint32_t *gate = &entry_of(word)->gate;
    const struct os_queue queue = {.word = gate};
    uint32_t openings;

    do {
        openings = arch_load(gate);
    } while (!arch_cas_release(gate, openings, openings + 1)); /* pairs with the fence above */
    return queue;
}

void spk_spinners_after_fork(void)
{
    /* Reading first spares the child a copy of pages in which nothing changes. */
    for (struct entry *entry = table; entry < table + (1 << INDEX_BITS); entry++)
        if (arch_load(&entry->cell) & (SPINNERS_COUNT | SPINNERS_DUTY))
            arch_store(&entry->cell, 0);
}
