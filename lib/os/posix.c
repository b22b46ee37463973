/*
 * Any other Unix: mutexes and condition variables under queue.c. They are not safe in signal
 * handlers, and so neither is a contended lock on this back end.
 */
#include "os.h"

#include "arch.h"
#include "post.h"
#include "unix.h"

#include <pthread.h>
#include <unistd.h>

/* A sleeper's name is the number of a bell. They are dealt in turn, so few sleepers share one. */
#define BELLS 112

/* Keeps a deadline within time_t. */
#define LONGEST_WAIT (3600 * SECOND)

static struct bell {
    pthread_mutex_t mutex;
    pthread_cond_t rung;
} bells[BELLS];

static pthread_once_t bells_once = PTHREAD_ONCE_INIT;
static bool bells_work;
static clockid_t bell_clock = CLOCK_REALTIME;
static volatile uint32_t last_bell;

const struct post_traits spk_post_traits = {.reaches_other_processes = false};

static void make_bells(void)
{
    pthread_condattr_t attributes;

    bells_work = pthread_condattr_init(&attributes) == 0;
    if (!bells_work)
        return;
#if defined(_POSIX_CLOCK_SELECTION) && _POSIX_CLOCK_SELECTION > 0
    if (pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0)
        bell_clock = CLOCK_MONOTONIC;
#endif
    for (size_t i = 0; i < BELLS && bells_work; i++)
        bells_work = pthread_mutex_init(&bells[i].mutex, NULL) == 0 &&
                     pthread_cond_init(&bells[i].rung, &attributes) == 0;
    (void)pthread_condattr_destroy(&attributes);
}

uint64_t spk_post_self(void)
{
    if (pthread_once(&bells_once, make_bells) != 0 || !bells_work)
        return 0;
    const uint32_t name = arch_load(&last_bell) % BELLS + 1;
    arch_store(&last_bell, name);
    return name;
}

bool spk_post_wait(uint64_t self, const volatile uint32_t *cell, uint32_t value,
                   uint64_t nanoseconds)
{
    struct bell *bell = &bells[self - 1];
    const struct timespec deadline =
        unix_timespec(unix_clock(bell_clock) + min_u64(nanoseconds, LONGEST_WAIT));
    int cancel_state = 0;

    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    (void)pthread_mutex_lock(&bell->mutex);
    if (arch_load(cell) == value)
        (void)pthread_cond_timedwait(&bell->rung, &bell->mutex, &deadline);
    (void)pthread_mutex_unlock(&bell->mutex);
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
    return true;
}

bool spk_post(uint64_t thread)
{
    struct bell *bell = &bells[thread - 1];

    /* The sleeper is now either waiting or yet to read its cell. Ringing outside the mutex spares
     * it a second sleep. */
    (void)pthread_mutex_lock(&bell->mutex);
    (void)pthread_mutex_unlock(&bell->mutex);
    (void)pthread_cond_broadcast(&bell->rung);
    return true;
}

uint64_t spk_os_now(void)
{
    return unix_clock(CLOCK_MONOTONIC);
}

unsigned spk_os_cpus(void)
{
    return unix_cpus(sysconf(_SC_NPROCESSORS_ONLN));
}

void spk_os_after_fork(void)
{
    spk_queue_after_fork();
    if (bells_work)
        make_bells(); /* the parent's other threads may have been using them */
}

const char *spk_os_name(void)
{
    return "posix";
}
