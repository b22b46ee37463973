#include "site.h"

#include "base/loader.h"
#include "os/os.h"

#include <errno.h>

#ifdef __GLIBC__
#include <link.h>
#include <sys/auxv.h>
#endif

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/*
 * The loader has no name for the program, and a relative one goes stale. The kernel's is right
 * however the program was started, and whatever it has done to argv[0] or its directory since.
 */
static void add_module(struct text *text, const struct link_map *module, uintptr_t address)
{
    if (module->l_name[0] == '/' || !spk_os_add_mapped_file(text, address)) {
        const char *name = *module->l_name ? module->l_name : (const char *)getauxval(AT_EXECFN);
        spk_text_add(text, "%s", name ? name : program_invocation_name);
    }
}

/* dladdr() would take a lock. */
static bool add_module_and_offset(struct text *text, uintptr_t address)
{
    struct dl_find_object found;

    if (!spk_loader_find_object((const void *)address, &found) || !found.dlfo_link_map)
        return false;
    add_module(text, found.dlfo_link_map, address);
    spk_text_add(text, "+0x%llx", (unsigned long long)(address - found.dlfo_link_map->l_addr));
    return true;
}

#else

static bool add_module_and_offset(struct text *text, uintptr_t address)
{
    (void)text, (void)address;
    return false;
}

#endif

void spk_add_call_site(struct text *text, const void *return_address)
{
    const uintptr_t call = (uintptr_t)return_address - 1;

    if (!return_address)
        spk_text_add(text, "an unknown place");
    else if (!add_module_and_offset(text, call))
        spk_text_add(text, "%p", (void *)call);
}
