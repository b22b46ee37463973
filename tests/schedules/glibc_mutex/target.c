/* The preloaded pthread_mutex_* functions, in a process that has threads. */
#include "base/log.h"
#include "call.h"
#include "check.h"
#include "glibc/mutex.h"
#include "os/linux/call.h"

#include <linux/futex.h>
#include <sys/single_threaded.h>

uint64_t spk_os_thread_id(void)
{
    return 1;
}

/* The wall clock is the call's own clock. */
static long simulated_call(long number, long word, long operation, long expected, long time)
{
    CHECK_EQUAL(number, CALL_FUTEX);

    const struct kernel_timespec *until = (const struct kernel_timespec *)time;
    const struct os_queue queue = {.word = (const uint32_t *)word,
                                   .shared = !(operation & FUTEX_PRIVATE_FLAG)};
    const uint64_t deadline = (uint64_t)until->seconds * SECOND + (uint64_t)until->nanoseconds;
    return spk_os_wait(queue, (uint32_t)expected, false, deadline) == OS_EXPIRED ? -ETIMEDOUT : 0;
}

/* The library's own stores of the owner do not go through the seams. */
#define glibc_mutex_own(mutex, thread) arch_store(glibc_owner(word_of(mutex)), thread)
#define glibc_mutex_disown(mutex)      glibc_mutex_own(mutex, 0)

#define linux_enter(number, a, b, c, d, e, f) simulated_call(number, a, b, c, d)
#define spk_log                               INERT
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

/* Zeroes are a free mutex. The preload stood down at start, before set_up() had run. */
void target_init(void *mutex, enum lock_kind kind)
{
    (void)mutex, (void)kind;
    replaces_mutexes = true;
    own_id = 1;
}

/* No scenario has a mutex of a kind that is left to glibc. */
uintptr_t spk_glibc_next(const char *name, enum glibc_version version)
{
    (void)name, (void)version;
    return 0;
}
