/* Every lock, spinpark too, is two function pointers into a shared object. */
#include "round.h"

#include <dlfcn.h>
#include <spinpark.h>
#include <stdlib.h>
#include <string.h>

static int (*library_init)(void *lock, unsigned sharing);
static unsigned shared_flag;

static bool init(void *lock, bool between_processes)
{
    return library_init(lock, between_processes ? shared_flag : 0) == 0;
}

static lock_call find(void *library, const char *name)
{
    const void *address = dlsym(library, name);
    if (!address)
        errx(EXIT_FAILURE, "%s", dlerror());
    lock_call function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}

struct peer load_lock(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    const struct peer *module = dlsym(library, "peer");
    if (module)
        return *module;

    const bool preload =
        dlsym(library, "pthread_spin_lock") != dlsym(RTLD_DEFAULT, "pthread_spin_lock");
    shared_flag = preload ? PTHREAD_PROCESS_SHARED : SPINPARK_SHARED;
    library_init = (int (*)(void *, unsigned))(void (*)(void))find(
        library, preload ? "pthread_spin_init" : "spinpark_init");
    return (struct peer){init, find(library, preload ? "pthread_spin_lock" : "spinpark_lock"),
                         find(library, preload ? "pthread_spin_unlock" : "spinpark_unlock"), false};
}
