/* What the mutex preload, and the command that launches it, know of glibc's mutexes. */
#ifndef SPK_GLIBC_H
#define SPK_GLIBC_H

#include "os/os.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define GLIBC_NEVER_ELIDED 512 /* in the kind of a mutex that was made NORMAL explicitly */

/* Default, normal or adaptive, and neither robust, shared nor of a priority protocol. */
static inline bool glibc_is_plain(const pthread_mutex_t *mutex)
{
    const int kind = __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & ~GLIBC_NEVER_ELIDED;
    return __builtin_expect(kind == PTHREAD_MUTEX_NORMAL, 1) || kind == PTHREAD_MUTEX_ADAPTIVE_NP;
}

/* glibc reads the number in any base, and the last one counts. */
static inline bool glibc_elides_locks(void)
{
    static const char name[] = "glibc.elision.enable=";
    const char *rest = getenv("GLIBC_TUNABLES");
    bool elides = false;

    while (rest && (rest = strstr(rest, name))) {
        rest += strlen(name);
        elides = strtoul(rest, NULL, 0) == 1;
    }
    return elides;
}

/* Why mutexes must be left to this libc, or NULL. It watches one of them being used. */
static inline const char *glibc_objection(int (*lock)(pthread_mutex_t *),
                                          int (*unlock)(pthread_mutex_t *))
{
    pthread_mutex_t probe = PTHREAD_MUTEX_INITIALIZER;

    if (glibc_elides_locks())
        return "GLIBC_TUNABLES turns lock elision on";
    if (lock(&probe) != 0)
        return "this libc's mutex is not one that spinpark knows";
    const struct __pthread_mutex_s held = probe.__data;
    if (unlock(&probe) != 0 || held.__lock != 1 || held.__kind != 0 || held.__nusers != 1 ||
        held.__owner != (int)spk_os_thread_id() || probe.__data.__lock || probe.__data.__owner ||
        probe.__data.__nusers)
        return "this libc's mutex is not one that spinpark knows";
    return NULL;
}

#endif
