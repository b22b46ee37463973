/*
 * The dynamic symbol tables of this process, read as glibc's loader reads them. Nothing here calls
 * libc, so it works while the loader is still relocating.
 */
#ifndef SPK_GLIBC_SYMBOLS_H
#define SPK_GLIBC_SYMBOLS_H

#include "next.h"

#include <link.h>

struct symbols {
    const struct link_map *object;
    ElfW(Sym) * table;
    const char *names;
    const ElfW(Half) * versions; /* NULL if it has none */
    const uint32_t *gnu_hash;    /* either of these may be NULL */
    const Elf_Symndx *elf_hash;
    const char *soname; /* "" if it has none */
};

/* The first loaded object, which is the program, and the one that this code is in. Or NULL. */
INTERNAL const struct link_map *spk_first_object(void);
INTERNAL const struct link_map *spk_own_object(void);

INTERNAL void spk_symbols_of(const struct link_map *object, struct symbols *symbols);

INTERNAL bool spk_symbols_are_of(const struct symbols *symbols, const char *soname);
INTERNAL bool spk_symbols_are_glibcs(const struct symbols *symbols);

/* The object's definitions of a name, one for each version: pass NULL, and then the last one. */
INTERNAL ElfW(Sym) *
    spk_symbols_find(const struct symbols *symbols, const char *name, const ElfW(Sym) * after);

/* The one of them that a reference to this version binds to, or NULL. */
INTERNAL ElfW(Sym) * spk_symbols_find_version(const struct symbols *symbols, const char *name,
                                              enum glibc_version version);

/* Whether the object refers to a name that it does not define. */
INTERNAL bool spk_symbols_import(const struct symbols *symbols, const char *name);

/*
 * The mutex preload redirects some of libc's symbols to itself. Such a symbol is absolute, and
 * keeps its first value where its size was.
 */
static inline void symbol_redirect(ElfW(Sym) * symbol, uintptr_t function)
{
    symbol->st_size = symbol->st_value;
    symbol->st_value = function;
    symbol->st_shndx = SHN_ABS;
}

/* The object's own function, even if the symbol has been redirected. */
static inline uintptr_t symbol_function(const struct symbols *symbols, const ElfW(Sym) * symbol)
{
    return symbols->object->l_addr +
           (symbol->st_shndx == SHN_ABS ? symbol->st_size : symbol->st_value);
}

#endif
