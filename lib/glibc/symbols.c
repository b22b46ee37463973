#include "symbols.h"

#include <gnu/lib-names.h>

/* In a symbol's version: only a reference that names this version binds to it. */
#define NOT_DEFAULT 0x8000

static bool is_same(const char *one, const char *other)
{
    while (*one && *one == *other)
        one++, other++;
    return *one == *other;
}

const struct link_map *spk_first_object(void)
{
    return _r_debug.r_map;
}

const struct link_map *spk_own_object(void)
{
    const struct link_map *object = spk_first_object();

    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

/* The loader relocates the dynamic section only where that is writable. */
static void *address_in(const struct link_map *object, const ElfW(Dyn) * entry)
{
    const uintptr_t address = entry->d_un.d_ptr;
    return (void *)(address < object->l_addr ? object->l_addr + address : address);
}

void spk_symbols_of(const struct link_map *object, struct symbols *symbols)
{
    const ElfW(Dyn) *soname = NULL;

    symbols->object = object;
    symbols->table = NULL;
    symbols->names = NULL;
    symbols->versions = NULL;
    symbols->gnu_hash = NULL;
    symbols->elf_hash = NULL;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            symbols->table = address_in(object, entry);
        else if (entry->d_tag == DT_STRTAB)
            symbols->names = address_in(object, entry);
        else if (entry->d_tag == DT_VERSYM)
            symbols->versions = address_in(object, entry);
        else if (entry->d_tag == DT_GNU_HASH)
            symbols->gnu_hash = address_in(object, entry);
        else if (entry->d_tag == DT_HASH)
            symbols->elf_hash = address_in(object, entry);
        else if (entry->d_tag == DT_SONAME)
            soname = entry;
    }
    symbols->soname = soname && symbols->names ? symbols->names + soname->d_un.d_val : "";
}

bool spk_symbols_are_of(const struct symbols *symbols, const char *soname)
{
    return is_same(symbols->soname, soname);
}

bool spk_symbols_are_glibcs(const struct symbols *symbols)
{
    return spk_symbols_are_of(symbols, LIBC_SO) || spk_symbols_are_of(symbols, LIBPTHREAD_SO);
}

/* ---- The two hash tables. Each function gives the index that follows `index` in a chain. ---- */

static size_t follow_gnu_chain(const uint32_t *table, const char *name, size_t index)
{
    const uint32_t bucket_count = table[0];
    const uint32_t first_hashed = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    uint32_t hash = 5381;

    if (index)
        return buckets[bucket_count + index - first_hashed] & 1 ? 0 : index + 1;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return bucket_count ? buckets[hash % bucket_count] : 0;
}

static size_t follow_elf_chain(const Elf_Symndx *table, const char *name, size_t index)
{
    const size_t bucket_count = table[0];
    const Elf_Symndx *buckets = table + 2;
    uint32_t hash = 0;

    if (index)
        return buckets[bucket_count + index];
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0xfffffff;
    }
    return bucket_count ? buckets[hash % bucket_count] : 0;
}

static size_t follow_chain(const struct symbols *symbols, const char *name, size_t index)
{
    if (symbols->gnu_hash)
        return follow_gnu_chain(symbols->gnu_hash, name, index);
    return symbols->elf_hash ? follow_elf_chain(symbols->elf_hash, name, index) : 0;
}

ElfW(Sym) *
    spk_symbols_find(const struct symbols *symbols, const char *name, const ElfW(Sym) * after)
{
    size_t index = after ? (size_t)(after - symbols->table) : 0;

    while ((index = follow_chain(symbols, name, index))) {
        ElfW(Sym) *symbol = &symbols->table[index];
        if (symbol->st_shndx != SHN_UNDEF && is_same(symbols->names + symbol->st_name, name))
            return symbol;
    }
    return NULL;
}

ElfW(Sym) * spk_symbols_find_version(const struct symbols *symbols, const char *name,
                                     enum glibc_version version)
{
    ElfW(Sym) *symbol = NULL;

    while ((symbol = spk_symbols_find(symbols, name, symbol))) {
        const unsigned own = symbols->versions ? symbols->versions[symbol - symbols->table] : 0;
        if (own <= VER_NDX_GLOBAL || !(own & NOT_DEFAULT) == (version == GLIBC_CURRENT))
            break;
    }
    return symbol;
}

bool spk_symbols_import(const struct symbols *symbols, const char *name)
{
    /* A GNU table's second word is where its chains begin, and undefined symbols come before. */
    const size_t count = symbols->gnu_hash   ? symbols->gnu_hash[1]
                         : symbols->elf_hash ? symbols->elf_hash[1]
                                             : 0;

    for (const ElfW(Sym) *symbol = symbols->table; symbol < symbols->table + count; symbol++)
        if (symbol->st_shndx == SHN_UNDEF && is_same(symbols->names + symbol->st_name, name))
            return true;
    return false;
}
