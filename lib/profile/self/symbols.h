/* Names addresses from the modules' files, which unlike dladdr() know static functions too. */
#ifndef SPK_PROFILE_SYMBOLS_H
#define SPK_PROFILE_SYMBOLS_H

#include "profile/record/modules.h"

#include <stddef.h>

struct place {
    uintptr_t address;
    const struct module *module; /* or NULL */
    uintptr_t symbol_offset;
    char symbol[256]; /* empty if unknown */
};

/* The place's address in its module's file, as addr2line takes it. */
static inline uintptr_t file_address(const struct place *place)
{
    return place->address - place->module->bias;
}

/* Fills in the symbols, and what modules it can. Reorders the array, of struct place pointers. */
void spk_symbols_resolve(void **places, size_t count);

#endif
