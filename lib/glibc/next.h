/* How a preload finds the function that it wraps, and exports a wrapper under libc's versions. */
#ifndef SPK_GLIBC_NEXT_H
#define SPK_GLIBC_NEXT_H

#include "base/compiler.h"

#include <stdbool.h>

enum glibc_version {
    GLIBC_CURRENT,
    GLIBC_OLD_COND /* see below */
};

/*
 * The next definition of a function after this library's own, or 0. It keeps errno. On glibc it
 * neither locks nor allocates, except on PA-RISC and Itanium, so it may be called before any
 * constructor, and from inside an allocator. It sees through the redirection in symbols.h.
 */
INTERNAL uintptr_t spk_glibc_next(const char *name, enum glibc_version version);

/* glibc's own current definition, whoever wraps it, or 0. Only where tables are read. */
INTERNAL uintptr_t spk_glibc_own(const char *name);

/* Whether the next is glibc's own code, and not another preload's or a sanitizer's. */
INTERNAL bool spk_glibc_is_next(const char *name);

/*
 * Where glibc is older than 2003, pthread_cond_init, _destroy, _signal, _broadcast, _wait and
 * _timedwait have a second version, for a condition with another layout. Old and unversioned
 * programs bind to it. The build then defines GLIBC_OLD_COND_VERSION, and a library that wraps one
 * of them is linked with `glibc_link_args` and exports a wrapper for each version:
 *
 *     GLIBC_COND_WRAPPER(int, pthread_cond_signal, (pthread_cond_t *cond)) { ... }
 *     #ifdef GLIBC_OLD_COND_VERSION
 *     GLIBC_OLD_COND_WRAPPER(int, pthread_cond_signal, (pthread_cond_t *cond)) { ... }
 *     #endif
 *
 * There, posix_spawn before 2.15 is another function too, which is left unwrapped. Every other
 * wrapper is unversioned, which satisfies a reference to any of libc's versions.
 */
#ifdef GLIBC_OLD_COND_VERSION
#define GLIBC_VERSIONED(type, function, parameters, symbol)                                        \
    __asm__(".symver " #function "," symbol);                                                      \
    EXPORTED type function parameters;                                                             \
    EXPORTED type function parameters
#define GLIBC_COND_WRAPPER(type, name, parameters)                                                 \
    GLIBC_VERSIONED(type, spk_current_##name, parameters, #name "@@GLIBC_2.3.2")
#define GLIBC_OLD_COND_WRAPPER(type, name, parameters)                                             \
    GLIBC_VERSIONED(type, spk_old_##name, parameters, #name "@" GLIBC_OLD_COND_VERSION)
#define GLIBC_SPAWN_WRAPPER(type, name, parameters)                                                \
    GLIBC_VERSIONED(type, spk_current_##name, parameters, #name "@@GLIBC_2.15")
#else
#define GLIBC_COND_WRAPPER(type, name, parameters)  EXPORTED type name parameters
#define GLIBC_SPAWN_WRAPPER(type, name, parameters) EXPORTED type name parameters
#endif

#endif
