/* Each copy of the library leaves an ELF note that leads to its spk_common. */
#include "os/copies.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>

#define NOTE_NAME "spinpark"
#define NOTE_TYPE 6 /* stands for the layout of struct common, and for how it is used */

#define QUOTED(text)   #text
#define EXPANDED(text) QUOTED(text)

struct note {
    ElfW(Nhdr) header;
    char name[12];
    int32_t offset; /* from here, so that the note needs no relocation */
};

/* clang-format off */
__asm__(".pushsection .note.spinpark, \"a\", %note\n"
        ".balign 4\n"
        ".long 9, 4, " EXPANDED(NOTE_TYPE) "\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".balign 4\n"
        ".long spk_common - .\n"
        ".popsection");
/* clang-format on */

struct search {
    copy_visitor *visit;
    bool stays_loaded;
    bool has_seen_program;
};

static ElfW(Addr) dynamic_entry(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(object->dlpi_addr + part->p_vaddr);
        for (; part->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

static struct common *volatile *find_in_notes(uintptr_t at, uintptr_t end)
{
    while (at + sizeof(struct note) <= end) {
        const struct note *note = (const struct note *)at;
        if (note->header.n_type == NOTE_TYPE && note->header.n_namesz == sizeof NOTE_NAME &&
            memcmp(note->name, NOTE_NAME, sizeof NOTE_NAME) == 0)
            return (struct common *volatile *)((uintptr_t)&note->offset +
                                               (uintptr_t)(intptr_t)note->offset);
        at += sizeof note->header + ((note->header.n_namesz + 3) & ~3U) +
              ((note->header.n_descsz + 3) & ~3U);
    }
    return NULL;
}

/* An auditing library starts before the loader has relocated the program, whose pointer is then 0
 * or what the linker left. */
static bool is_relocated(const struct dl_phdr_info *object, uintptr_t pointer)
{
    for (size_t i = 0; object->dlpi_addr && i < object->dlpi_phnum; i++)
        if (pointer < object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz)
            return false;
    return true;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;
    const bool is_program = (uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR);

    (void)size;
    search->has_seen_program |= is_program;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        const uintptr_t start = object->dlpi_addr + part->p_vaddr;
        struct common *volatile *found = part->p_type == PT_NOTE && part->p_align == 4
                                             ? find_in_notes(start, start + part->p_memsz)
                                             : NULL;
        if (found && (!is_program || is_relocated(object, (uintptr_t)*found)))
            search->visit(found);
        if (found == &spk_common)
            search->stays_loaded =
                is_program || (dynamic_entry(object, DT_FLAGS_1) & DF_1_NODELETE);
    }
    return 0;
}

/* ---- dl_iterate_phdr() keeps to the caller's namespace, and misses a static program ---- */

#ifdef __GLIBC__

#include "namespaces.h"

/* Without PT_PHDR, the headers are in the first page of the first segment. */
static struct dl_phdr_info find_program(void)
{
    const ElfW(Phdr) *const first = (const ElfW(Phdr) *)getauxval(AT_PHDR);
    struct dl_phdr_info program = {.dlpi_phdr = first,
                                   .dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM)};

    for (const ElfW(Phdr) *part = first; part < first + program.dlpi_phnum; part++)
        if (part->p_type == PT_PHDR || part->p_type == PT_LOAD) {
            const uintptr_t unit = part->p_type == PT_PHDR ? 1 : getauxval(AT_PAGESZ);
            program.dlpi_addr = (uintptr_t)first / unit * unit - part->p_vaddr;
            break;
        }
    return program;
}

static void visit_namespace(struct search *search, const struct link_map *map)
{
    for (Dl_info found; map; map = map->l_next) {
        if (!dladdr(map->l_ld, &found) || memcmp(found.dli_fbase, ELFMAG, SELFMAG) != 0)
            continue;
        const ElfW(Ehdr) *header = found.dli_fbase;
        struct dl_phdr_info object = {.dlpi_addr = map->l_addr,
                                      .dlpi_phdr =
                                          (const ElfW(Phdr) *)((uintptr_t)header + header->e_phoff),
                                      .dlpi_phnum = header->e_phnum};
        (void)visit_object(&object, sizeof object, search);
    }
}

/* The program leads to the first namespace, and since glibc 2.35 that leads to the others. */
static void visit_elsewhere(struct search *search)
{
    struct dl_phdr_info program = find_program();
    const struct namespace_list *first = (const void *)dynamic_entry(&program, DT_DEBUG);

    if (!search->has_seen_program) {
        (void)visit_object(&program, sizeof program, search);
        visit_namespace(search, first ? first->base.r_map : NULL);
    }
    if (first && first->base.r_version >= 2)
        for (const struct namespace_list *space = first->next; space; space = space->next)
            visit_namespace(search, space->base.r_map);
}
#else
#define visit_elsewhere(search) ((void)(search))
#endif

bool spk_os_joins_copies(void)
{
    return true;
}

bool spk_os_visit_copies(copy_visitor *visit)
{
    struct search search = {.visit = visit};

    (void)dl_iterate_phdr(visit_object, &search);

    const bool is_found_by_all = search.has_seen_program;
    visit_elsewhere(&search);
    return search.stays_loaded && is_found_by_all;
}
