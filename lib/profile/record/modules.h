/* The program and its shared objects, remembered so that they can be named after they unload. */
#ifndef SPK_PROFILE_MODULES_H
#define SPK_PROFILE_MODULES_H

#include "profile/format/recording.h"

struct module {
    uintptr_t bias;  /* a run-time address less the address in the file */
    uintptr_t start; /* of its memory */
    uintptr_t end;
    const void *frame_table; /* its .eh_frame_hdr, or NULL */
    uint32_t record;
    bool is_permanent;
    bool is_ready;
    size_t build_id_at; /* from its start, or 0 */
    uint64_t mark;      /* tells it from a module that takes its place */
};

/* Call it before the program can change its root directory. */
void spk_modules_start(void);

/* Never NULL. */
const struct module *spk_program(void);

/* The module that now holds an address, or NULL. Takes no lock, and so may not know. */
const struct module *spk_module_note(uintptr_t address);

/* Before a report: takes the loader's lock to place the call sites that could not be noted. */
void spk_modules_catch_up(void);

static inline bool module_holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

/* `module` may be NULL. */
static inline place_t place_in(const struct module *module, uintptr_t address)
{
    return module ? place_of(module->record, address - module->bias) : place_of(0, address);
}

/* Of the call's last byte, since a return address may belong to the next line or function. */
static inline place_t place_of_call(const void *return_address)
{
    const uintptr_t call = (uintptr_t)return_address - 1;
    return place_in(spk_module_note(call), call);
}

#endif
