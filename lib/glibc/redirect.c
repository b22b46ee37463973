#include "redirect.h"

#include "os/linux/call.h"

#include <dlfcn.h>
#include <sys/auxv.h>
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
        if (symbol->st_shndx == SHN_ABS || (current && symbol_function(glibc, symbol) != function))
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

bool spk_any_object_imports(const char *name)
{
    struct symbols symbols;

    for (const struct link_map *object = spk_first_object(); object; object = object->l_next) {
        spk_symbols_of(object, &symbols);
        if (spk_symbols_import(&symbols, name))
            return true;
    }
    return false;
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

/* ---- Another namespace, whose objects have been bound by the time that it can be seen ---- */

/* The loader has made this part of the object's data read-only, in whole pages. */
static void set_relocated_writable(uintptr_t base, const ElfW(Phdr) * part, bool is_writable)
{
    const uintptr_t page = getauxval(AT_PAGESZ);
    const uintptr_t start = (base + part->p_vaddr) / page * page;
    const uintptr_t end = (base + part->p_vaddr + part->p_memsz) / page * page;

    (void)linux_call(SYS_mprotect, start, end - start, PROT_READ | (is_writable ? PROT_WRITE : 0));
}

static void rebind_data(const struct redirection *done, uintptr_t start, uintptr_t size)
{
    uintptr_t *word = (uintptr_t *)(start / sizeof *word * sizeof *word);

    for (; (uintptr_t)(word + 1) <= start + size; word++)
        for (const struct redirected *noted = done->symbols; noted < done->symbols + done->count;
             noted++)
            if (*word == noted->object->l_addr + noted->original.st_value)
                *word = noted->symbol->st_value;
}

static void rebind(const struct redirection *done, uintptr_t base)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)base;
    const ElfW(Phdr) *const first = (const ElfW(Phdr) *)(base + header->e_phoff);
    const ElfW(Phdr) *const end = first + header->e_phnum;
    const ElfW(Phdr) *relocated = first;

    while (relocated < end && relocated->p_type != PT_GNU_RELRO)
        relocated++;
    if (relocated < end)
        set_relocated_writable(base, relocated, true);
    for (const ElfW(Phdr) *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            rebind_data(done, base + segment->p_vaddr, segment->p_filesz);
    if (relocated < end)
        set_relocated_writable(base, relocated, false);
}

void spk_redirect_namespace(const char *const *names, const struct link_map *member)
{
    struct redirection redirection = {.names = names};
    Dl_info found;

    while (member->l_prev)
        member = member->l_prev;
    (void)redirect_from(&redirection, member);
    for (; member && redirection.count; member = member->l_next)
        if (member->l_ld && dladdr(member->l_ld, &found) &&
            (uintptr_t)found.dli_fbase == member->l_addr)
            rebind(&redirection, member->l_addr);
}
