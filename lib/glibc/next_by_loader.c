/* Asks the loader for the next function: on other libcs, and where pointers are descriptors. */
#include "next.h"

#include <dlfcn.h>
#include <errno.h>

uintptr_t spk_glibc_next(const char *name, enum glibc_version version)
{
    const int saved_errno = errno;
    void *function = NULL;

#ifdef GLIBC_OLD_COND_VERSION
    /* Before glibc 2.36, dlsym() finds the old condition variable. */
    function =
        dlvsym(RTLD_NEXT, name, version == GLIBC_OLD_COND ? GLIBC_OLD_COND_VERSION : "GLIBC_2.3.2");
#else
    (void)version;
#endif
    if (!function)
        function = dlsym(RTLD_NEXT, name);
    if (!function)
        (void)dlerror();
    errno = saved_errno;
    return (uintptr_t)function;
}

bool spk_glibc_is_next(const char *name)
{
    (void)name;
    return false;
}
