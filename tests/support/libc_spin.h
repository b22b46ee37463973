/* libc's own spinlock functions, past any preload. */
#ifndef TESTS_LIBC_SPIN_H
#define TESTS_LIBC_SPIN_H

#include "check.h"

#include <dlfcn.h>
#include <pthread.h>

#define FUNCTION_IN(library, name) (__extension__(__typeof__(&(name))) symbol_in(library, #name))
#define LIBC(name)                 FUNCTION_IN(libc_handle(), name)

static inline void *symbol_in(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    CHECK(symbol);
    return symbol;
}

static inline const char *file_defining(const void *symbol)
{
    Dl_info place;
    CHECK(dladdr(symbol, &place));
    return place.dli_fname;
}

static inline void *libc_handle(void)
{
    /* Nothing intercepts this function, and it lives wherever the spinlocks do. */
    const void *neighbour = symbol_in(RTLD_DEFAULT, "pthread_getconcurrency");
    void *libc = dlopen(file_defining(neighbour), RTLD_NOW | RTLD_NOLOAD);
    CHECK(libc);
    return libc;
}

#endif
