/* The preloaded pthread_mutex_* functions, in a process that has threads. */
#include "call.h"
#include "glibc/mutex.h"

#include <stdlib.h>
#include <sys/single_threaded.h>

uint64_t spk_os_thread_id(void)
{
    return 1;
}

/* The library's own stores of the owner do not go through the seams. */
#define glibc_mutex_own(mutex, thread) arch_store(glibc_owner(word_of(mutex)), thread)
#define glibc_mutex_disown(mutex)      glibc_mutex_own(mutex, 0)

/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's name */
#define __libc_single_threaded false

#include "preload/pthread_mutex.c" /* NOLINT(bugprone-suspicious-include): under those macros */

#include "foreign.h"
#include "waiting.h"

static const struct timespec latest = {.tv_sec = CLOCK_DEADLINE / SECOND};

static int lock(void *mutex)
{
    return pthread_mutex_lock(mutex);
}

static int try_lock(void *mutex)
{
    return pthread_mutex_trylock(mutex);
}

static int monotonic_lock(void *mutex)
{
    return pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &latest);
}

static int wall_clock_lock(void *mutex)
{
    return pthread_mutex_timedlock(mutex, &latest);
}

static int unlock(void *mutex)
{
    return pthread_mutex_unlock(mutex);
}

const unsigned target_kinds = PRELOADED;
const struct protocol *const target_protocol = &mutex_protocol;
const struct action target_actions[] = {
    {'L', 0, lock, unlock},
    {'T', TRIES, try_lock, unlock},
    {'D', TIMED, monotonic_lock, unlock},
    {'W', TIMED, wall_clock_lock, unlock},
    {'F', 0, foreign_lock, foreign_unlock},
    {'B', 0, lock, foreign_unlock},
    {'C', 0, foreign_relock, unlock},
    {0, 0, NULL, NULL},
};

volatile uint32_t spk_replaceable;
int spk_thread_id_word;
static const uint32_t thread_id = 1;

/* Zeroes are a free mutex. */
void target_init(void *mutex, enum lock_kind kind)
{
    (void)mutex, (void)kind;
    spk_replaceable = REPLACE_MUTEX;
    own_id_at = &thread_id;
}

/* No scenario has a mutex of a kind that is left to glibc. */
struct libc_functions spk_next_functions, spk_glibc_functions;

uintptr_t spk_look_up_next(volatile uintptr_t *function, const char *name)
{
    (void)function, (void)name;
    abort();
}

uintptr_t spk_look_up_glibcs(volatile uintptr_t *function, const char *name)
{
    return spk_look_up_next(function, name);
}

/* The spin in front only reads the word, so this is glibc's timed lock. */
int spk_mutex_lock_in_front(pthread_mutex_t *mutex, struct limit limit, const void *call_site)
{
    (void)call_site;
    return foreign_timed_lock(mutex, nanoseconds_of(limit.time));
}
