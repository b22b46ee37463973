/* A wrapper's table of functions, each looked up at its first use. That can come from an allocator,
 * before any constructor. */
#ifndef SPK_GLIBC_LOOKED_UP_H
#define SPK_GLIBC_LOOKED_UP_H

#include "arch.h"
#include "next.h"

#define LOOKED_UP(table, look_up, name)                                                            \
    ((__typeof__(name) *)(LIKELY(arch_load_wide(&(table).name)) ? arch_load_wide(&(table).name)    \
                                                                : look_up(&(table).name, #name)))

INTERNAL uintptr_t spk_look_up_next(volatile uintptr_t *function, const char *name);

#endif
