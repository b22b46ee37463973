#include "redirect.h"

#include "os/linux/call.h"

#include <sys/mman.h>

static bool defines_any(const struct symbols *symbols, const char *const *names)
{
    while (*names && !spk_symbols_find(symbols, *names, NULL))
        names++;
    return *names != NULL;
}

bool spk_is_only_wrapper(const struct redirection *redirection)
{
    const struct link_map *const own = spk_own_object();
    bool is_after_own = false;
    struct symbols symbols;

    for (const struct link_map *object = spk_first_object(); object; object = object->l_next) {
        spk_symbols_of(object, &symbols);
        const bool is_expected =
            spk_symbols_are_glibcs(&symbols) || spk_symbols_are_of(&symbols, redirection->ally);
        if (object == own)
            is_after_own = true;
        else if (!(is_after_own && is_expected) && defines_any(&symbols, redirection->names))
            return false;
    }
    return is_after_own;
}

/* ---- Writing to a symbol table ---- */

/*
 * The table lies in the first segment. On some CPUs that holds the code too, and it stays
 * executable throughout, since a filter may forbid making it so again.
 */
static bool set_writable(const struct symbols *symbols, bool is_writable)
{
    const uintptr_t base = symbols->object->l_addr;
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)base;
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(base + header->e_phoff);
    const uintptr_t length = (uintptr_t)symbols->names - base; /* which follow the table */

    while (segment->p_type != PT_LOAD)
        segment++;
    if ((uintptr_t)symbols->table - base >= length || length > segment->p_filesz)
        return false;
    return linux_call(SYS_mprotect, base, length,
                      PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) |
                          (is_writable || (segment->p_flags & PF_W) ? PROT_WRITE : 0)) == 0;
}

/* An old version of a condition's function works on another layout, and is left alone. */
static void redirect_name(struct redirection *redirection, const struct symbols *glibc,
                          const struct symbols *own, const char *name)
{
    const ElfW(Sym) *wrapper = spk_symbols_find_version(own, name, GLIBC_CURRENT);
    const ElfW(Sym) *current = spk_symbols_find_version(glibc, name, GLIBC_CURRENT);
    const uintptr_t function = current ? symbol_function(glibc, current) : 0;
    ElfW(Sym) *symbol = NULL;

    while ((symbol = spk_symbols_find(glibc, name, symbol))) {
        if (current && symbol_function(glibc, symbol) != function)
            continue;
        if (redirection->count < MOST_REDIRECTED) {
            struct redirected *noted = &redirection->symbols[redirection->count++];
            noted->object = glibc->object;
            noted->symbol = symbol;
            noted->original = *symbol;
        }
        symbol_redirect(symbol, symbol_function(own, wrapper));
    }
}

const char *spk_redirect(struct redirection *redirection)
{
    const struct link_map *object;
    struct symbols symbols;
    struct symbols own;

    for (object = spk_first_object(); object; object = object->l_next) {
        spk_symbols_of(object, &symbols);
        if (spk_symbols_import(&symbols, "dlmopen"))
            return "the program may load a second libc with dlmopen";
    }
    spk_symbols_of(spk_own_object(), &own);
    for (object = spk_first_object(); object; object = object->l_next) {
        spk_symbols_of(object, &symbols);
        if (!spk_symbols_are_glibcs(&symbols) || !defines_any(&symbols, redirection->names))
            continue;
        if (!set_writable(&symbols, true))
            return "libc's symbol table cannot be written";
        for (const char *const *name = redirection->names; *name; name++)
            redirect_name(redirection, &symbols, &own, *name);
        (void)set_writable(&symbols, false);
    }
    return NULL;
}

void spk_undo_redirection(struct redirection *redirection)
{
    const struct redirected *noted = redirection->symbols;
    const struct redirected *const end = noted + redirection->count;
    struct symbols symbols;

    while (noted < end) {
        spk_symbols_of(noted->object, &symbols);
        if (!set_writable(&symbols, true))
            return;
        for (; noted < end && noted->object == symbols.object; noted++)
            *noted->symbol = noted->original;
        (void)set_writable(&symbols, false);
    }
    redirection->count = 0;
}
