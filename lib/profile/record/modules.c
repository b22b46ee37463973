#include "modules.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "store.h"

#include <errno.h>
#include <link.h>

#define MOST_MODULES 512

static struct {
    bool is_ready;
    struct module module;
} known[MOST_MODULES];
static unsigned known_count;

static const struct module unknown_program;
static const struct module *program = &unknown_program;

static size_t count_known(void)
{
    return (size_t)min_u64(LOAD(known_count), MOST_MODULES);
}

/* Processes share a file's record, so that their places in it compare equal. */
static uint32_t record_file(const struct module_record *file)
{
    const uint64_t count = min_u64(LOAD(spk_recording->head.modules), MODULE_RECORDS - 1);

    for (uint32_t i = 1; i <= count; i++) {
        const struct module_record *other = &spk_recording->modules[i];
        if (OBSERVE(other->fingerprint) == file->fingerprint &&
            strncmp(other->path, file->path, sizeof file->path) == 0)
            return i;
    }
    const uint32_t record = TAKE_RECORDS(modules, 1);
    memcpy(spk_recording->modules[record].path, file->path, sizeof file->path);
    PUBLISH(spk_recording->modules[record].fingerprint, file->fingerprint);
    return record;
}

/*
 * The loader has no name for the program, and a relative one goes stale. /proc/self/exe would be
 * the loader itself if the program was started through it, so the kernel is asked by address.
 */
static void find_path(struct module *module, const char *name)
{
    struct text path = spk_text_in(module->file.path, sizeof module->file.path);
    const int saved_errno = errno;

    if (name[0] == '/' || !spk_os_add_mapped_file(&path, module->start))
        spk_text_add(&path, "%s", name[0] ? name : program_invocation_name);
    errno = saved_errno;
}

/* Threads that race here may each add the module, which costs only room. */
static const struct module *remember(const char *name, uintptr_t bias, uintptr_t start,
                                     uintptr_t end)
{
    const void *header = (const void *)start;
    const bool has_header = start % FINGERPRINT_BYTES == 0 && !memcmp(header, ELFMAG, SELFMAG);
    const uint64_t fingerprint = has_header ? fingerprint_of(header) : 0;
    const size_t count = count_known();

    for (size_t i = 0; i < count; i++) {
        const struct module *module = &known[i].module;
        if (OBSERVE(known[i].is_ready) && module->bias == bias &&
            module->file.fingerprint == fingerprint)
            return module;
    }

    const size_t slot = count < MOST_MODULES ? ADD(known_count, 1) : MOST_MODULES;
    if (slot >= MOST_MODULES)
        return NULL;
    struct module *added = &known[slot].module;
    added->bias = bias;
    added->start = start;
    added->end = end;
    added->file.fingerprint = fingerprint;
    find_path(added, name);
    added->record = record_file(&added->file);
    PUBLISH(known[slot].is_ready, true);
    return added;
}

static bool holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

static const struct module *remember_loaded(const struct dl_phdr_info *info)
{
    uintptr_t start = 0;
    uintptr_t end = 0;

    /* Loaded segments come in the order of their addresses. */
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            start = end ? start : info->dlpi_addr + segment->p_vaddr;
            end = info->dlpi_addr + segment->p_vaddr + segment->p_memsz;
        }
    }
    return end ? remember(info->dlpi_name, info->dlpi_addr, start, end) : NULL;
}

/* The program comes first. The others can wait, unless the loader cannot be asked later. */
static int remember_at_start(struct dl_phdr_info *info, size_t size, void *unused)
{
    const struct module *module = remember_loaded(info);

    (void)size;
    (void)unused;
    if (module && program == &unknown_program)
        program = module;
    return LOADER_IS_LOCK_FREE;
}

void spk_modules_start(void)
{
    (void)dl_iterate_phdr(remember_at_start, NULL);
}

const struct module *spk_program(void)
{
    return program;
}

#if LOADER_IS_LOCK_FREE

const struct module *spk_module_note(uintptr_t address)
{
    struct dl_find_object found;

    if (holds(program, address))
        return program;
    if (_dl_find_object((void *)address, &found) != 0)
        return NULL;
    return remember(found.dlfo_link_map->l_name, found.dlfo_link_map->l_addr,
                    (uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end);
}

const struct module *spk_module_find(uintptr_t address)
{
    (void)address; /* it was in no module when it was used */
    return NULL;
}

#else

const struct module *spk_module_note(uintptr_t address)
{
    for (size_t i = count_known(); i-- > 0;)
        if (OBSERVE(known[i].is_ready) && holds(&known[i].module, address))
            return &known[i].module;
    return NULL;
}

const struct module *spk_module_find(uintptr_t address)
{
    (void)dl_iterate_phdr(remember_at_start, NULL);
    return spk_module_note(address);
}

#endif
