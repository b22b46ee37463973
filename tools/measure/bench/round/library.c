/* Every lock, spinpark too, is a few function pointers into a shared object. */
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

/* Zeroed memory is ready. */
static void leave_zeroed(void *object)
{
    (void)object;
}

static bool init_mutex(void *lock, bool between_processes)
{
    return pthread_mutex_init(lock, NULL) == 0 && !between_processes;
}

/* NULL if the library lacks it. */
static lock_call find(void *library, const char *name)
{
    const void *address = dlsym(library, name);
    lock_call function = NULL;
    memcpy(&function, &address, sizeof function);
    return function;
}

static bool replaces(void *library, const char *name)
{
    return dlsym(library, name) != dlsym(RTLD_DEFAULT, name);
}

static void use_module(struct round *round, void *library)
{
    const struct peer_cond *cond = dlsym(library, "peer_cond");
    const struct peer_rwlock *rwlock = dlsym(library, "peer_rwlock");

    round->peer = *(const struct peer *)dlsym(library, "peer");
    if (cond)
        round->cond = *cond;
    if (rwlock)
        round->rwlock = *rwlock;
}

static void use_mutex_preload(struct round *round, void *library)
{
    round->peer = (struct peer){init_mutex, find(library, "pthread_mutex_lock"),
                                find(library, "pthread_mutex_unlock"), false};
    round->cond = (struct peer_cond){leave_zeroed, DIRECT_WAIT(pthread_cond_wait),
                                     DIRECT(pthread_cond_signal), DIRECT(pthread_cond_broadcast)};
}

static void use_spinlock_preload(struct round *round, void *library)
{
    shared_flag = PTHREAD_PROCESS_SHARED;
    library_init = (int (*)(void *, unsigned))(void (*)(void))find(library, "pthread_spin_init");
    round->peer = (struct peer){init, find(library, "pthread_spin_lock"),
                                find(library, "pthread_spin_unlock"), false};
}

static void use_native(struct round *round, void *library)
{
    shared_flag = SPINPARK_SHARED;
    library_init = (int (*)(void *, unsigned))(void (*)(void))find(library, "spinpark_init");
    if (!library_init)
        errx(EXIT_FAILURE, "%s", dlerror());
    round->peer = (struct peer){init, find(library, "spinpark_lock"),
                                find(library, "spinpark_unlock"), false};
    round->cond = (struct peer_cond){leave_zeroed, DIRECT_WAIT(find(library, "spinpark_cond_wait")),
                                     find(library, "spinpark_cond_signal"),
                                     find(library, "spinpark_cond_broadcast")};
    round->rwlock = (struct peer_rwlock){leave_zeroed, find(library, "spinpark_rwlock_rdlock"),
                                         find(library, "spinpark_rwlock_rdunlock"),
                                         find(library, "spinpark_rwlock_wrlock"),
                                         find(library, "spinpark_rwlock_wrunlock")};
}

void load_library(struct round *round, const char *path)
{
    void *library = dlopen(path, RTLD_NOW);

    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    if (dlsym(library, "peer"))
        use_module(round, library);
    else if (replaces(library, "pthread_mutex_lock"))
        use_mutex_preload(round, library);
    else if (replaces(library, "pthread_spin_lock"))
        use_spinlock_preload(round, library);
    else
        use_native(round, library);
}
