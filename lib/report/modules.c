#include "modules.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "shared.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#define MOST_MODULES 256

static struct {
    bool is_ready;
    struct module module;
} known[MOST_MODULES];
static unsigned known_count;

uint64_t spk_module_fingerprint(const void *first_bytes)
{
    const uint64_t *words = first_bytes;
    uint64_t hash = 0;

    for (size_t i = 0; i < FINGERPRINT_BYTES / sizeof *words; i++)
        hash = (hash ^ (hash >> 29) ^ words[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return hash | 1;
}

/* Threads that race here may each add the module, which costs only room. */
static const struct module *remember(const char *path, uintptr_t bias, uintptr_t start)
{
    const void *header = (const void *)start;
    const bool has_header = start % FINGERPRINT_BYTES == 0 && !memcmp(header, ELFMAG, SELFMAG);
    const uint64_t fingerprint = has_header ? spk_module_fingerprint(header) : 0;
    const size_t count = (size_t)min_u64(LOAD(known_count), MOST_MODULES);

    for (size_t i = 0; i < count; i++) {
        const struct module *module = &known[i].module;
        if (OBSERVE(known[i].is_ready) && module->bias == bias &&
            module->fingerprint == fingerprint &&
            strncmp(module->path, path, sizeof module->path - 1) == 0)
            return module;
    }

    const size_t slot = count < MOST_MODULES ? ADD(known_count, 1) : MOST_MODULES;
    if (slot >= MOST_MODULES)
        return NULL;
    struct module *added = &known[slot].module;
    struct text text = spk_text_in(added->path, sizeof added->path);
    spk_text_add(&text, "%s", path);
    added->bias = bias;
    added->fingerprint = fingerprint;
    PUBLISH(known[slot].is_ready, true);
    return added;
}

static bool holds(const struct dl_phdr_info *info, uintptr_t address)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* The run-time address of the first segment of a type, or 0. */
static uintptr_t segment_at(const struct dl_phdr_info *info, unsigned type)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == type)
            return info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
    return 0;
}

/* ---- From an address to its module ---- */

#ifdef DLFO_STRUCT_HAS_EH_DBASE /* glibc 2.35 and later */

const struct module *spk_module_note(uintptr_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return NULL;
    return remember(found.dlfo_link_map->l_name, found.dlfo_link_map->l_addr,
                    (uintptr_t)found.dlfo_map_start);
}

const struct module *spk_module_find(uintptr_t address)
{
    (void)address; /* it was in no module when it was used */
    return NULL;
}

#else

struct module_search {
    uintptr_t address;
    const struct module *found;
};

const struct module *spk_module_note(uintptr_t address)
{
    (void)address;
    return NULL;
}

static int try_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct module_search *search = argument;
    (void)size;
    if (!holds(info, search->address))
        return 0;
    search->found = remember(info->dlpi_name, info->dlpi_addr, segment_at(info, PT_LOAD));
    return 1;
}

const struct module *spk_module_find(uintptr_t address)
{
    struct module_search search = {address, NULL};
    (void)dl_iterate_phdr(try_module, &search);
    return search.found;
}

#endif

/* ---- What modules link to ---- */

struct import_search {
    const char *name;
    const char *provider;
};

static int imports(struct dl_phdr_info *info, size_t size, void *argument)
{
    const struct import_search *search = argument;
    uintptr_t names = 0;
    size_t names_size = 0;

    (void)size;
    if (holds(info, (uintptr_t)known) || strstr(info->dlpi_name, search->provider))
        return 0;
    for (const ElfW(Dyn) *tag = (const void *)segment_at(info, PT_DYNAMIC);
         tag && tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag == DT_STRTAB)
            names = tag->d_un.d_ptr;
        else if (tag->d_tag == DT_STRSZ)
            names_size = tag->d_un.d_val;
    }
    if (!holds(info, names)) /* only some loaders relocate the tags */
        names += info->dlpi_addr;
    return names && holds(info, names) &&
           memmem((const void *)names, names_size, search->name, strlen(search->name));
}

bool spk_modules_import(const char *name, const char *provider)
{
    struct import_search search = {name, provider};
    return dl_iterate_phdr(imports, &search) != 0;
}
