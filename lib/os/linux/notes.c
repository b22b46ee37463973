/* Each copy of the library leaves an ELF note that leads to its spk_common. */
#include "os/copies.h"

#include "base/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>

#define NOTE_NAME "spinpark"
#define NOTE_TYPE 1 /* stands for the layout of struct common, and for how it is used */

#define QUOTED(text)   #text
#define EXPANDED(text) QUOTED(text)

struct note {
    ElfW(Nhdr) header;
    char name[12];
    int32_t offset; /* from here, so that the note needs no relocation */
};

/* PA-RISC's assembler cannot subtract across sections. Its readers use no table anyway. */
#ifndef __hppa__
/* clang-format off */
__asm__(".pushsection .note.spinpark, \"a\", %note\n"
        ".balign 4\n"
        ".long 9, 4, " EXPANDED(NOTE_TYPE) "\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".balign 4\n"
        ".long spk_common - .\n"
        ".popsection");
/* clang-format on */
#endif

struct search {
    copy_visitor *visit;
    bool stays_loaded;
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

static int visit_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        const uintptr_t start = object->dlpi_addr + part->p_vaddr;
        struct common *volatile *found = part->p_type == PT_NOTE && part->p_align == 4
                                             ? find_in_notes(start, start + part->p_memsz)
                                             : NULL;
        if (found)
            search->visit(found);
        if (found == &spk_common)
            search->stays_loaded = (uintptr_t)object->dlpi_phdr == getauxval(AT_PHDR) ||
                                   (dynamic_entry(object, DT_FLAGS_1) & DF_1_NODELETE);
    }
    return 0;
}

/* dl_iterate_phdr() keeps to the caller's namespace. Since 2.35, glibc lists those of dlmopen(). */
#ifdef DLFO_STRUCT_HAS_EH_DBASE

static const struct r_debug_extended *first_namespace(void)
{
    struct dl_phdr_info program = {.dlpi_phdr = (const ElfW(Phdr) *)getauxval(AT_PHDR),
                                   .dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM)};

    if (!program.dlpi_phnum || program.dlpi_phdr->p_type != PT_PHDR)
        return NULL;
    program.dlpi_addr = (uintptr_t)program.dlpi_phdr - program.dlpi_phdr->p_vaddr;
    return (const struct r_debug_extended *)dynamic_entry(&program, DT_DEBUG);
}

static void visit_namespaces(struct search *search)
{
    const struct r_debug_extended *space = first_namespace();
    struct dl_find_object found;

    if (!space || space->base.r_version < 2)
        return;
    spk_loader_start();
    for (; space; space = space->r_next)
        for (const struct link_map *map = space->base.r_map; map; map = map->l_next) {
            if (!spk_loader_find_object(map->l_ld, &found) ||
                memcmp(found.dlfo_map_start, ELFMAG, SELFMAG) != 0)
                continue;
            const ElfW(Ehdr) *header = found.dlfo_map_start;
            struct dl_phdr_info object = {
                .dlpi_addr = map->l_addr,
                .dlpi_phdr = (const ElfW(Phdr) *)((uintptr_t)header + header->e_phoff),
                .dlpi_phnum = header->e_phnum};
            (void)visit_object(&object, sizeof object, search);
        }
}
#else
#define visit_namespaces(search) ((void)(search))
#endif

bool spk_os_visit_copies(copy_visitor *visit)
{
    struct search search = {.visit = visit};

    (void)dl_iterate_phdr(visit_object, &search);
    visit_namespaces(&search);
    return search.stays_loaded;
}
