#include "redirect.h"

#include "os/linux/call.h"
#include "os/linux/namespaces.h"

#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <string.h>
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

static void note_original(struct redirection *redirection, const struct symbols *symbols,
                          ElfW(Sym) * symbol)
{
    if (redirection->count < MOST_REDIRECTED) {
        struct redirected *noted = &redirection->symbols[redirection->count++];
        noted->object = symbols->object;
        noted->symbol = symbol;
        noted->original = *symbol;
    }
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
        if (symbol->st_shndx == SHN_ABS || (current && symbol_function(glibc, symbol) != function))
            continue;
        note_original(redirection, glibc, symbol);
        symbol_redirect(symbol, symbol_function(own, wrapper));
    }
}

static const char *redirect_from(struct redirection *redirection, const struct link_map *object)
{
    struct symbols symbols;
    struct symbols own;

    spk_symbols_of(spk_own_object(), &own);
    for (; object; object = object->l_next) {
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

const char *spk_redirect(struct redirection *redirection)
{
    return redirect_from(redirection, spk_first_object());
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

/* ---- The libcs that dlmopen() loads ---- */

/* Every libc refers to this variable of the loader's, and hardly anything else does. */
#define LOADERS_VARIABLE "_dl_argv"

static struct {
    struct symbols loader;
    uintptr_t variable;
    void (*notice)(void);
} watch;

static uintptr_t resolve_variable(void)
{
    watch.notice();
    return watch.variable;
}

/* The variable's symbol becomes an indirect function, whose resolver gives the same address. */
const char *spk_watch_for_libcs(struct redirection *redirection, void (*notice)(void))
{
    ElfW(Sym) *symbol = NULL;
    bool is_imported = false;
    struct symbols symbols;

    if (redirection->count)
        return NULL;
    for (const struct link_map *object = spk_first_object(); object; object = object->l_next) {
        spk_symbols_of(object, &symbols);
        if (spk_symbols_are_of(&symbols, LIBC_SO))
            is_imported = spk_symbols_import(&symbols, LOADERS_VARIABLE);
        if (spk_symbols_are_of(&symbols, LD_SO)) {
            spk_symbols_of(object, &watch.loader);
            symbol = spk_symbols_find(&symbols, LOADERS_VARIABLE, NULL);
        }
    }
    if (!symbol || !is_imported)
        return "this libc's loader is not one that spinpark knows";
    if (!set_writable(&watch.loader, true))
        return "the loader's symbol table cannot be written";
    note_original(redirection, &watch.loader, symbol);
    watch.variable = symbol_function(&watch.loader, symbol);
    watch.notice = notice;
    symbol->st_value = (uintptr_t)resolve_variable;
    symbol->st_shndx = SHN_ABS;
    symbol->st_info = ELF32_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
    (void)set_writable(&watch.loader, false);
    return NULL;
}

/* Before that, the functions are in libpthread, which may come later than libc. */
bool spk_can_redirect_other_libcs(void)
{
    return strverscmp(gnu_get_libc_version(), "2.34") >= 0;
}

/* glibc 2.34 does not link its namespaces' records. They lie among the loader's variables. */
static void redirect_unlisted(struct redirection *redirection, const struct r_debug *first)
{
    const ElfW(Sym) *variables = spk_symbols_find(&watch.loader, "_rtld_global", NULL);

    for (size_t at = 0; variables && at + sizeof *first <= variables->st_size; at += sizeof at) {
        const struct r_debug *space =
            (const void *)(symbol_function(&watch.loader, variables) + at);
        if (space->r_brk == first->r_brk && space->r_ldbase == first->r_ldbase)
            (void)redirect_from(redirection, space->r_map);
    }
}

/* The name _r_debug may lead to a short copy in the program, so this asks the loader's table. */
void spk_redirect_other_libcs(const char *const *names)
{
    const struct namespace_list *space = (const void *)symbol_function(
        &watch.loader, spk_symbols_find(&watch.loader, "_r_debug", NULL));
    struct redirection redirection = {.names = names};

    if (space->base.r_version < 2)
        redirect_unlisted(&redirection, &space->base);
    else
        while ((space = space->next))
            (void)redirect_from(&redirection, space->base.r_map);
}
