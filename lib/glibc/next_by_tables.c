/* Finds the next function in the symbol tables, since dlsym() locks and may allocate. */
#include "next.h"

#include "symbols.h"

#include <dlfcn.h>
#include <errno.h>

/* Each of these leaves `symbols` as the definer's. */

static const ElfW(Sym) *
    find_glibcs(const char *name, enum glibc_version version, struct symbols *symbols)
{
    const ElfW(Sym) *symbol = NULL;

    for (const struct link_map *object = spk_first_object(); !symbol && object;
         object = object->l_next) {
        spk_symbols_of(object, symbols);
        if (spk_symbols_are_glibcs(symbols))
            symbol = spk_symbols_find_version(symbols, name, version);
    }
    return symbol;
}

/* Objects are listed in the order in which they are searched. */
static const ElfW(Sym) *
    find_next(const char *name, enum glibc_version version, struct symbols *symbols)
{
    const struct link_map *object = spk_own_object();
    const ElfW(Sym) *symbol = NULL;

    while (!symbol && object && (object = object->l_next)) {
        spk_symbols_of(object, symbols);
        symbol = spk_symbols_find_version(symbols, name, version);
    }
    /* A library that was loaded late comes after libc. */
    return symbol ? symbol : find_glibcs(name, version, symbols);
}

uintptr_t spk_glibc_next(const char *name, enum glibc_version version)
{
    struct symbols symbols;
    const ElfW(Sym) *symbol = find_next(name, version, &symbols);

    if (!symbol)
        return 0;
    if (ELF32_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return symbol_function(&symbols, symbol);

    /* Only the loader knows what to pass to a resolver. */
    const int saved_errno = errno;
    const uintptr_t resolved = (uintptr_t)dlsym(RTLD_NEXT, name);
    errno = saved_errno;
    return resolved;
}

uintptr_t spk_glibc_own(const char *name)
{
    struct symbols symbols;
    const ElfW(Sym) *symbol = find_glibcs(name, GLIBC_CURRENT, &symbols);

    return symbol ? symbol_function(&symbols, symbol) : 0;
}

bool spk_glibc_is_next(const char *name)
{
    struct symbols symbols;
    return find_next(name, GLIBC_CURRENT, &symbols) && spk_symbols_are_glibcs(&symbols);
}
