/*
 * glibc's plain mutexes on the same algorithm, in place. The protocol is glibc's, so any call may
 * go to either side: other kinds of mutex always go to glibc, and so does everything if this file
 * stands down.
 */
#define OBSERVED_KIND KIND_REPLACED_MUTEX

/* With a widened time_t, the headers would rename these functions but not what they look up. */
#undef _TIME_BITS

#include "sync/word/glibc_mutex.h"

#include "base/log.h"
#include "glibc.h"
#include "os/linux/call.h"
#include "sync/mutex.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/single_threaded.h>

/* ---- Whose mutex it is ---- */

static volatile uint32_t stands_down;
RACES_BY_DESIGN(stands_down);

/* The thread's id, once it may take the fast paths. There is always room for a preload's. */
static __thread uint32_t own_id __attribute__((tls_model("initial-exec")));

/*
 * Looked up at the first need, which can come before any constructor. dlsym() may allocate, but an
 * allocator's mutexes are plain, and need no look-up.
 */
#define GLIBC(name) ((__typeof__(name) *)look_up(&next.name, #name))

static struct {
    volatile uintptr_t pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_unlock;
    volatile uintptr_t pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_mutex_destroy;
} next;
RACES_BY_DESIGN(next);

static uintptr_t look_up(volatile uintptr_t *function, const char *name)
{
    if (UNLIKELY(!arch_load_wide(function))) {
        const int saved_errno = errno;
        arch_store_wide(function, (uintptr_t)dlsym(RTLD_NEXT, name));
        errno = saved_errno;
    }
    return arch_load_wide(function);
}

static ALWAYS_INLINE bool is_ours(const pthread_mutex_t *mutex)
{
    if (UNLIKELY(!glibc_is_plain(mutex)))
        return false;
    if (UNLIKELY(!own_id) && !arch_load(&stands_down))
        own_id = (uint32_t)linux_call(SYS_gettid);
    return own_id != 0;
}

static void forget_own_id(void)
{
    own_id = 0;
}

/* Runs after spk_start(). It looks every function up, so that no later call enters the loader. */
__attribute__((constructor(102))) static void decide(void)
{
    const int saved_errno = errno;
    const char *objection =
        arch_load(&spk_slow_path) & SLOW_SANITIZER
            ? "a race checker is watching them"
            : glibc_objection(GLIBC(pthread_mutex_lock), GLIBC(pthread_mutex_unlock));

    (void)GLIBC(pthread_mutex_lock), (void)GLIBC(pthread_mutex_unlock);
    (void)GLIBC(pthread_mutex_trylock), (void)GLIBC(pthread_mutex_destroy);
    (void)GLIBC(pthread_mutex_timedlock), (void)GLIBC(pthread_mutex_clocklock);
    arch_store(&stands_down, objection != NULL);
    forget_own_id();
    (void)pthread_atfork(NULL, NULL, forget_own_id);
    if (objection && setting(SETTING_VERBOSE))
        spk_log("mutexes are left to libc: %s", objection);
    errno = saved_errno;
}

/* ---- glibc's bookkeeping, which its condition variables and debuggers rely on ---- */

static ALWAYS_INLINE word_t *word_of(pthread_mutex_t *mutex)
{
    return (word_t *)&mutex->__data.__lock;
}

static ALWAYS_INLINE int own_if_taken(pthread_mutex_t *mutex, int result)
{
    if (LIKELY(result == 0)) {
        arch_store(glibc_owner(word_of(mutex)), own_id);
        mutex->__data.__nusers++;
    }
    return result;
}

/* Like glibc, a process with one thread uses no atomic. */
static ALWAYS_INLINE bool is_alone_with(pthread_mutex_t *mutex, uint32_t bits)
{
    return __libc_single_threaded && arch_load(word_of(mutex)) == bits && !owners_are_tracked();
}

/* ---- Deadlines ---- */

/* Only the kernel follows a step of the wall clock, so this sleeps as glibc does. */
static bool sleep_until_wall_time(struct waiter *self, uint64_t deadline)
{
    const struct kernel_timespec time = kernel_timespec(deadline);

    while (arch_exchange_release(self->word, GLIBC_CONTENDED) != 0) {
        spk_count(COUNT_PARKS);
        self->wait.parks++;
        if (linux_call(CALL_FUTEX, self->word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME,
                       GLIBC_CONTENDED, &time, NULL, FUTEX_BITSET_MATCH_ANY) == -ETIMEDOUT)
            return false;
    }
    arch_fence(); /* pairs with the release */
    return true;
}

static int lock_until_wall_time(word_t *word, uint64_t deadline, const void *call_site)
{
    const int saved_errno = errno;
    struct waiter self = {.word = word, .call_site = call_site};
    bool acquired = false;

    begin_waiting(&self, NEVER);
    self.wait.lone_pauses = 0; /* each could be a yield, which may outlast the deadline */
    while (!acquired && self.wait.budget_left) {
        spk_wait_pause(&self.wait, false);
        acquired = !word_read(word).state && word_take_free(word);
    }
    if (acquired)
        spk_wait_note_chance(&self.wait);
    acquired = acquired || sleep_until_wall_time(&self, deadline);
    if (self.wait.parks)
        self.wait.now = spk_os_now();
    if (acquired) {
        spk_count(self.wait.parks ? COUNT_PARKED_WINS : COUNT_SPIN_WINS);
        diag_acquired(word, call_site);
    }
    end_waiting(&self, acquired);
    errno = saved_errno;
    return acquired ? 0 : ETIMEDOUT;
}

/* A bad time is an error only if the call would have to wait. */
static ALWAYS_INLINE int lock_until(word_t *word, clockid_t clock, const struct timespec *time)
{
    if (lock_try(word) == 0)
        return 0;
    if (time->tv_nsec < 0 || time->tv_nsec >= (long)SECOND)
        return EINVAL;

    const uint64_t seconds =
        time->tv_sec < 0 ? 0 : min_u64((uint64_t)time->tv_sec, NEVER / SECOND - 1);
    const uint64_t deadline = seconds * SECOND + (time->tv_sec < 0 ? 0 : (uint64_t)time->tv_nsec);
    return clock == CLOCK_MONOTONIC ? lock_contended(word, deadline, CALL_SITE())
                                    : lock_until_wall_time(word, deadline, CALL_SITE());
}

/* ---- The functions ---- */

EXPORTED LINE_ALIGNED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (UNLIKELY(!is_ours(mutex)))
        return GLIBC(pthread_mutex_lock)(mutex);
    if (is_alone_with(mutex, 0)) {
        arch_store(word_of(mutex), GLIBC_HELD);
        return own_if_taken(mutex, 0);
    }
    return own_if_taken(mutex, lock_acquire(word_of(mutex), NEVER));
}

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (UNLIKELY(!is_ours(mutex)))
        return GLIBC(pthread_mutex_trylock)(mutex);
    return own_if_taken(mutex, lock_try(word_of(mutex)));
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    if (!is_ours(mutex))
        return GLIBC(pthread_mutex_timedlock)(mutex, deadline);
    return own_if_taken(mutex, lock_until(word_of(mutex), CLOCK_REALTIME, deadline));
}

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *deadline)
{
    if (!is_ours(mutex) || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC))
        return GLIBC(pthread_mutex_clocklock)(mutex, clock, deadline);
    return own_if_taken(mutex, lock_until(word_of(mutex), clock, deadline));
}

EXPORTED LINE_ALIGNED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (UNLIKELY(!is_ours(mutex)))
        return GLIBC(pthread_mutex_unlock)(mutex);
    arch_store(glibc_owner(word_of(mutex)), 0);
    mutex->__data.__nusers--;
    if (is_alone_with(mutex, GLIBC_HELD)) {
        arch_store_release(word_of(mutex), 0);
        return 0;
    }
    return lock_release(word_of(mutex));
}

EXPORTED int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
    const int result = GLIBC(pthread_mutex_destroy)(mutex);

    if (result == 0) {
        lock_forget(word_of(mutex));
        handoff_end(mutex);
    }
    return result;
}
