#include "symbols.h"

#include "../common.h"

#include <stdlib.h>

static int by_start(const void *first, const void *second)
{
    const struct symbol *a = first;
    const struct symbol *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_with_symbol(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct symbol *symbol = element;
    return address < symbol->start ? -1 : address >= symbol->end;
}

static void read_symbols(struct image *image)
{
    const int count = dwfl_module_getsymtab(image->module);

    image->symbols = allocate(count > 0 ? (size_t)count : 0, sizeof *image->symbols);
    for (int i = 0; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start = 0;
        const char *name =
            dwfl_module_getsym_info(image->module, i, &entry, &start, NULL, NULL, NULL);

        if (name && entry.st_size && entry.st_shndx != SHN_UNDEF &&
            GELF_ST_TYPE(entry.st_info) != STT_TLS)
            image->symbols[image->symbol_count++] =
                (struct symbol){start, start + entry.st_size, name};
    }
    qsort(image->symbols, image->symbol_count, sizeof *image->symbols, by_start);
}

struct symbol find_symbol(struct image *image, uint64_t address)
{
    if (image && !image->symbols)
        read_symbols(image);

    const struct symbol *found = image ? bsearch(&address, image->symbols, image->symbol_count,
                                                 sizeof *found, compare_with_symbol)
                                       : NULL;
    return found ? *found : (struct symbol){.name = ""};
}
