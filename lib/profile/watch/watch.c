#include "watch.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

#ifdef __hppa__
#define HAS_COMPARE_AND_SWAP false
#else
#define HAS_COMPARE_AND_SWAP true
#endif

struct next_library spk_next;
__thread struct taking spk_takings[1 << TAKING_BITS];

static __thread bool is_looking_up WITHOUT_CALLS;

static void *look_up(const char *name)
{
#ifdef __GLIBC__
    /* Before glibc 2.36, dlsym() finds the condition variable of 2002, with another layout. */
    if (strverscmp(gnu_get_libc_version(), "2.36") < 0 &&
        (strcmp(name, "pthread_cond_wait") == 0 || strcmp(name, "pthread_cond_timedwait") == 0)) {
        void *current = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
        if (current)
            return current;
        (void)dlerror();
    }
#endif
    return dlsym(RTLD_NEXT, name);
}

static int do_nothing(pthread_mutex_t *mutex)
{
    (void)mutex;
    return 0;
}

static int clear_mutex(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    (void)attributes;
    memset(mutex, 0, sizeof(pthread_mutex_t));
    return 0;
}

/*
 * Before glibc 2.34 the first dlsym() allocates, and the allocator may use a mutex. Starting a
 * thread allocates too, so there is no other to exclude yet.
 */
static void stand_in_for_mutexes(void)
{
    spk_next.pthread_mutex_lock = spk_next.pthread_mutex_trylock = do_nothing;
    spk_next.pthread_mutex_unlock = do_nothing;
    spk_next.pthread_mutex_init = clear_mutex;
}

bool spk_may_imitate(uintptr_t function)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    Dl_info found;

    return HAS_COMPARE_AND_SWAP && dladdr((void *)function, &found) &&
           strstr(found.dli_fname, "/libc.so.6") && !(tunables && strstr(tunables, "elision"));
}

void spk_find_next(void)
{
    const int saved_errno = errno;

    if (is_looking_up) {
        if (!spk_next.pthread_mutex_lock)
            stand_in_for_mutexes();
        return;
    }
    is_looking_up = true;
#define LOOK_UP(name) spk_next.name = (__typeof__(name) *)(uintptr_t)look_up(#name);
    WRAPPED_FUNCTIONS(LOOK_UP)
    __atomic_store_n(&spk_next.awaited, RECORDER.awaited, __ATOMIC_RELEASE); /* pairs with next() */
    is_looking_up = false;
    errno = saved_errno;
}

__attribute__((constructor)) static void start_recording(void)
{
    const int saved_errno = errno;
    (void)next();
    (void)RECORDER.start();
    errno = saved_errno;
}

void spk_watch_release(const volatile void *lock, const void *call_site, uintptr_t frame)
{
    const struct taking *taking = &spk_takings[hash_bits((uintptr_t)lock, TAKING_BITS)];
    const struct taker taker = {taking->frame < frame ? TAKER_HAS_LEFT : TAKER_KNOWN,
                                taking->call_site};

    RECORDER.releasing(lock, call_site, taking->lock == lock ? taker : NO_TAKER);
}

int spk_watch_outcome(const struct observation *observation, int result)
{
    RECORDER.wait_ends(observation, result == 0 || result == EOWNERDEAD, 0, 0, 0);
    return result;
}

int spk_watch_init(const volatile void *lock, int pshared, int result, const void *call_site)
{
    if (spk_watch_destroy(lock, result) == 0)
        (void)RECORDER.lock_made(lock, pshared == PTHREAD_PROCESS_SHARED, call_site);
    return result;
}

int spk_watch_destroy(const volatile void *lock, int result)
{
    if (result == 0)
        RECORDER.lock_gone(lock);
    return result;
}
