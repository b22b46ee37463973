#include "looked_up.h"

uintptr_t spk_look_up_next(volatile uintptr_t *function, const char *name)
{
    arch_store_wide(function, spk_glibc_next(name, GLIBC_CURRENT));
    return arch_load_wide(function);
}
