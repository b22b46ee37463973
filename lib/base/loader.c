#include "loader.h"

#include "arch.h"
#include "checkers.h"

#include <dlfcn.h>

typedef int finder(const void *address, struct dl_find_object *found);

static volatile uintptr_t find_object;
RACES_BY_DESIGN(find_object);

void spk_loader_start(void)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    if (!spk_loader_finds_objects())
        arch_store_wide(&find_object, (uintptr_t)dlsym(RTLD_DEFAULT, "_dl_find_object"));
    if (!spk_loader_finds_objects())
        (void)dlerror();
#endif
}

bool spk_loader_finds_objects(void)
{
    return arch_load_wide(&find_object) != 0;
}

bool spk_loader_find_object(const void *address, struct dl_find_object *found)
{
    return spk_loader_finds_objects() &&
           ((finder *)arch_load_wide(&find_object))(address, found) == 0;
}
