/* Which memory an unwinder may read, whatever addresses it finds on a stack. */
#ifndef SPK_PROFILE_READABLE_H
#define SPK_PROFILE_READABLE_H

#include <stdbool.h>
#include <stdint.h>

struct readable {
    uintptr_t start;
    uintptr_t end;
};

/* What is known of the stack that the caller runs on, which may be a coroutine's. */
struct readable spk_readable_stack(uintptr_t stack_pointer);

/* Asks the kernel about the address's page. If that can be read, `known` then covers it. */
bool spk_readable_probe(struct readable *known, uintptr_t address);

static inline bool read_word(struct readable *known, uintptr_t address, uintptr_t *word)
{
    if (address % sizeof *word != 0 ||
        ((address < known->start || address >= known->end) && !spk_readable_probe(known, address)))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

#endif
