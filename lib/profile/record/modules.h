/* The program and its shared objects, remembered so that they can be named after they unload. */
#ifndef SPK_PROFILE_MODULES_H
#define SPK_PROFILE_MODULES_H

#include "profile/format/recording.h"

#include <dlfcn.h>

/* Since glibc 2.35 the loader tells which module holds an address without taking its lock. */
#ifdef DLFO_STRUCT_HAS_EH_DBASE
#define LOADER_IS_LOCK_FREE 1
#else
#define LOADER_IS_LOCK_FREE 0
#endif

struct module {
    uintptr_t bias;  /* a run-time address less the address in the file */
    uintptr_t start; /* of its memory */
    uintptr_t end;
    uint32_t record;
    struct module_record file;
};

/* Call it before the program can change its root directory. */
void spk_modules_start(void);

/* Never NULL. */
const struct module *spk_program(void);

/* The module that holds an address in use, or NULL. Takes no lock, and so may not know. */
const struct module *spk_module_note(uintptr_t address);

/* The second chance, while writing, for an address that could not be noted. */
const struct module *spk_module_find(uintptr_t address);

/* `module` may be NULL. */
static inline place_t place_in(const struct module *module, uintptr_t address)
{
    return module && module->record ? place_of(module->record, address - module->bias)
                                    : place_of(0, address);
}

#endif
