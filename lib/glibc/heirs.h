/* The programs that a confined process executes inherit its filter, and are not told of it. */
#ifndef SPK_GLIBC_HEIRS_H
#define SPK_GLIBC_HEIRS_H

#include "base/compiler.h"

#include <alloca.h>
#include <stdbool.h>
#include <stddef.h>

/* Takes all of spinpark's libraries out of LD_PRELOAD. */
INTERNAL void spk_leave_ld_preload(void);
INTERNAL bool spk_has_left_ld_preload(void);

/* From then on, this points `environment` at a copy without them. The copy is on the caller's
 * stack, because the child of a vfork() must not allocate. */
#define PREPARE_FOR_HEIR(environment)                                                              \
    do {                                                                                           \
        const size_t size = spk_heirs_copy_size(environment);                                      \
        void *room = size ? alloca(size) : NULL;                                                   \
        if (room)                                                                                  \
            (environment) = spk_heirs_copy(environment, room);                                     \
    } while (0)

/* 0 if there is no need for one. */
INTERNAL size_t spk_heirs_copy_size(char *const *environment);
INTERNAL char **spk_heirs_copy(char *const *environment, char **room);

#endif
