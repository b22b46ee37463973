#include "libc.h"

#include "base/checkers.h"

struct libc_functions spk_next_functions, spk_glibc_functions;
RACES_BY_DESIGN(spk_next_functions);
RACES_BY_DESIGN(spk_glibc_functions);

uintptr_t spk_look_up_glibcs(volatile uintptr_t *function, const char *name)
{
    arch_store_wide(function, spk_glibc_own(name));
    return arch_load_wide(function);
}
