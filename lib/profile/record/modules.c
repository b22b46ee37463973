#include "modules.h"

#include "base/arithmetic.h"
#include "base/loader.h"
#include "base/text.h"
#include "os/linux/confine.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "store.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>

#define MOST_MODULES 1024
#define RECENT_BITS  8

static struct module known[MOST_MODULES];
static unsigned known_count;

/* The starts of those that were loaded with the program, and are never unloaded. */
static uintptr_t permanent[MOST_MODULES];
static const struct module *recent_permanent[1 << RECENT_BITS];

static const struct module unknown_program;
static const struct module *program = &unknown_program;

static size_t count_known(void)
{
    return (size_t)min_u64(LOAD(known_count), MOST_MODULES);
}

/* ---- Records ---- */

/*
 * The loader has no name for the program, and a relative one goes stale. /proc/self/exe would be
 * the loader itself if the program was started through it, so the kernel is asked by address.
 */
static void find_path(struct module_record *file, const char *name)
{
    struct text path = spk_text_in(file->path, sizeof file->path);
    const int saved_errno = errno;
    volatile uint32_t *call = name[0] == '/' ? NULL : spk_unusual_call_begin();

    if (!call || !spk_os_add_mapped_file(&path, (uintptr_t)file->start))
        spk_text_add(&path, "%s", name[0] ? name : program_invocation_name);
    if (call)
        spk_unusual_call_end(call);
    errno = saved_errno;
}

/* Processes share a file's record, so that their places in it compare equal. */
static OUT_OF_LINE uint32_t record_file(const char *name, uintptr_t start, uint64_t fingerprint)
{
    const uint64_t count = min_u64(LOAD(spk_recording->head.modules), MODULE_RECORDS - 1);
    struct module_record file = {.process = spk_process, .start = start};

    find_path(&file, name);
    for (uint32_t i = 1; i <= count; i++) {
        const struct module_record *other = &spk_recording->modules[i];
        if (OBSERVE(other->fingerprint) == fingerprint &&
            strncmp(other->path, file.path, sizeof file.path) == 0)
            return i;
    }
    const uint32_t record = TAKE_RECORD(modules);
    spk_recording->modules[record] = file;
    PUBLISH(spk_recording->modules[record].fingerprint, fingerprint); /* pairs with the above */
    return record;
}

/* ---- Telling a module from the one that was there before ---- */

static uint64_t fingerprint_at(uintptr_t start)
{
    const void *header = (const void *)start;
    const bool has_header = start % FINGERPRINT_BYTES == 0 && !memcmp(header, ELFMAG, SELFMAG);

    return has_header ? fingerprint_of(header) : NO_FINGERPRINT;
}

static size_t find_build_id(uintptr_t start)
{
    static const struct {
        uint32_t type;
        char owner[4];
    } note = {NT_GNU_BUILD_ID, "GNU"};
    const char *found = memmem((const void *)start, FINGERPRINT_BYTES - 8, &note, sizeof note);

    return found ? (uintptr_t)found + sizeof note - start : 0;
}

static uint64_t mark_of(const char *name, uintptr_t start, size_t build_id_at)
{
    uint64_t mark = 0;

    if (!build_id_at)
        return hash_of_text(fingerprint_at(start), name);
    memcpy(&mark, (const char *)start + build_id_at, sizeof mark);
    return mark;
}

/* Threads that race here may each add the module, which costs only room. */
static const struct module *remember(const char *name, struct module loaded)
{
    const size_t count = count_known();

    for (const struct module *module = known; module < known + count; module++)
        if (OBSERVE(module->is_ready) && module->start == loaded.start &&
            module->end == loaded.end &&
            module->mark == mark_of(name, loaded.start, module->build_id_at))
            return module;

    const size_t slot = count < MOST_MODULES ? ADD(known_count, 1) : MOST_MODULES;
    const uint64_t fingerprint = fingerprint_at(loaded.start);
    if (slot >= MOST_MODULES || !(loaded.record = record_file(name, loaded.start, fingerprint)))
        return NULL;
    loaded.build_id_at = fingerprint == NO_FINGERPRINT ? 0 : find_build_id(loaded.start);
    loaded.mark = mark_of(name, loaded.start, loaded.build_id_at);
    for (size_t i = 0; i < MOST_MODULES && permanent[i]; i++)
        loaded.is_permanent |= permanent[i] == loaded.start;
    known[slot] = loaded;
    PUBLISH(known[slot].is_ready, true); /* pairs with the search above */
    return &known[slot];
}

/* ---- Asking the loader ---- */

static struct module describe(const struct dl_phdr_info *info)
{
    struct module module = {.bias = info->dlpi_addr};

    /* Loaded segments come in the order of their addresses. */
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uintptr_t start = module.bias + segment->p_vaddr;

        if (segment->p_type == PT_GNU_EH_FRAME)
            module.frame_table = (const void *)start;
        if (segment->p_type == PT_LOAD) {
            module.start = module.end ? module.start : start;
            module.end = start + segment->p_memsz;
        }
    }
    return module;
}

struct walk {
    size_t count;
    bool is_past_loader;
};

/*
 * The program comes first, and what dlopen() adds comes after the loader. Those in between can wait
 * until they are needed, if the loader can be asked then.
 */
static int visit(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct walk *walk = argument;
    struct module loaded = describe(info);
    const bool is_program = walk->count == 0;
    const uintptr_t loader = getauxval(AT_BASE);

    (void)size;
    if (!loaded.end || walk->count == MOST_MODULES)
        return 0;
    if (walk->is_past_loader)
        loaded.frame_table = NULL; /* it may be unloaded unnoticed */
    else
        permanent[walk->count++] = loaded.start;
    walk->is_past_loader |= !loader || loaded.bias == loader;
    if (is_program || !spk_loader_finds_objects()) {
        const struct module *module = remember(info->dlpi_name, loaded);
        program = module && is_program ? module : program;
    }
    return 0;
}

void spk_modules_start(void)
{
    spk_loader_start();
    (void)dl_iterate_phdr(visit, &(struct walk){0});
}

const struct module *spk_program(void)
{
    return program;
}

static const struct module *ask_loader(uintptr_t address)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    struct dl_find_object found;

    if (spk_loader_find_object((const void *)address, &found))
        return remember(found.dlfo_link_map->l_name,
                        (struct module){.bias = found.dlfo_link_map->l_addr,
                                        .start = (uintptr_t)found.dlfo_map_start,
                                        .end = (uintptr_t)found.dlfo_map_end,
                                        .frame_table = found.dlfo_eh_frame});
#endif
    (void)address;
    return NULL;
}

static OUT_OF_LINE const struct module *find(uintptr_t address)
{
    if (spk_loader_finds_objects())
        return module_holds(program, address) ? program : ask_loader(address);
    for (size_t i = count_known(); i-- > 0;)
        if (OBSERVE(known[i].is_ready) && module_holds(&known[i], address))
            return &known[i];
    return NULL;
}

static void place_late(place_t *place, uintptr_t address)
{
    const struct module *module = module_at(*place) ? NULL : find(address);
    if (module)
        *place = place_in(module, address);
}

void spk_modules_catch_up(void)
{
    const struct recording_head *head = &spk_recording->head;

    if (spk_loader_finds_objects())
        return;
    spk_modules_start();
    for (uint32_t i = 1; i < SITE_RECORDS && i <= LOAD(head->sites); i++) {
        struct site_record *site = &spk_recording->sites[i];
        struct lock_record *lock = &spk_recording->locks[site->lock % LOCK_RECORDS];

        if (lock->process == spk_process) {
            place_late(&site->place, (uintptr_t)site->address);
            place_late(&lock->place, (uintptr_t)lock->address);
        }
    }
}

const struct module *spk_module_note(uintptr_t address)
{
    const struct module **recent = &recent_permanent[hash_bits(address >> 14, RECENT_BITS)];
    const struct module *module = OBSERVE(*recent);

    if (LIKELY(module && module_holds(module, address)))
        return module;
    module = find(address);
    if (module && module->is_permanent)
        PUBLISH(*recent, module); /* pairs with the load above */
    return module;
}
