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
#include "glibc/next.h"
#include "os/linux/call.h"
#include "sync/mutex.h"

#include <linux/futex.h>
#include <sys/single_threaded.h>

/* ---- glibc's functions ---- */

static struct {
    volatile uintptr_t pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_unlock;
    volatile uintptr_t pthread_mutex_destroy, pthread_mutex_timedlock, pthread_mutex_clocklock;
} next;
RACES_BY_DESIGN(next);

#define LOOK_UP(name) look_up(&next.name, #name)

static bool look_up(volatile uintptr_t *function, const char *name)
{
    arch_store_wide(function, spk_glibc_next(name, GLIBC_CURRENT));
    return arch_load_wide(function) != 0;
}

/* The first need can come before any constructor, from an allocator. */
static OUT_OF_LINE bool look_up_glibc(void)
{
    return LOOK_UP(pthread_mutex_lock) && LOOK_UP(pthread_mutex_trylock) &&
           LOOK_UP(pthread_mutex_unlock) && LOOK_UP(pthread_mutex_destroy) &&
           LOOK_UP(pthread_mutex_timedlock) && LOOK_UP(pthread_mutex_clocklock);
}

static ALWAYS_INLINE uintptr_t looked_up(const volatile uintptr_t *function)
{
    if (UNLIKELY(!arch_load_wide(function)))
        (void)look_up_glibc();
    return arch_load_wide(function);
}

#define GLIBC(name) ((__typeof__(name) *)looked_up(&next.name))

/* ---- Whose mutex it is ---- */

/* Until the constructor has checked this libc, every mutex is left to it. */
static volatile uint32_t replaces_mutexes;
RACES_BY_DESIGN(replaces_mutexes);

/* The thread's id, once it may take the fast paths. There is always room for a preload's. */
static __thread uint32_t own_id __attribute__((tls_model("initial-exec")));

static ALWAYS_INLINE bool is_known_to_be_ours(const pthread_mutex_t *mutex)
{
    return LIKELY(glibc_mutex_is_plain(mutex)) && LIKELY(own_id);
}

static ALWAYS_INLINE bool is_ours(const pthread_mutex_t *mutex)
{
    if (!glibc_mutex_is_plain(mutex))
        return false;
    if (UNLIKELY(!own_id) && arch_load(&replaces_mutexes))
        own_id = (uint32_t)spk_os_thread_id();
    return own_id != 0;
}

static void forget_own_id(void)
{
    own_id = 0;
}

static const char *objection_to_replacing(void)
{
    if (!look_up_glibc())
        return "it is older than glibc 2.32";
    if (arch_load(&spk_slow_path) & SLOW_SANITIZER)
        return "a race checker is watching them";
    return glibc_mutex_objection(GLIBC(pthread_mutex_lock), GLIBC(pthread_mutex_unlock),
                                 (uint32_t)spk_os_thread_id());
}

/* Runs after spk_start(). */
__attribute__((constructor(102))) static void decide(void)
{
    const int saved_errno = errno;
    const char *objection = objection_to_replacing();

    (void)pthread_atfork(NULL, NULL, forget_own_id);
    arch_store(&replaces_mutexes, objection == NULL);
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
    if (LIKELY(result == 0))
        glibc_mutex_own(mutex, own_id);
    return result;
}

/* Like glibc, a process with one thread uses no atomic. */
static ALWAYS_INLINE bool is_alone_with(pthread_mutex_t *mutex, uint32_t bits)
{
    return __libc_single_threaded && arch_load(word_of(mutex)) == bits;
}

/* ---- Deadlines ---- */

/* A spin does not read the wall clock, so it may pass a deadline on it by this much. */
#define LONGEST_WALL_TIME_SPIN (50 * MICROSECOND)

/* Only the kernel follows a step of the wall clock, so this sleeps as glibc does. */
static bool sleep_until_wall_time(word_t *word, struct wait *wait, uint64_t deadline)
{
    const struct kernel_timespec time = kernel_timespec(deadline);

    while (arch_exchange_release(word, GLIBC_CONTENDED) != 0) {
        spk_count(COUNT_PARKS);
        const long result =
            linux_call(CALL_FUTEX, word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME,
                       GLIBC_CONTENDED, &time, NULL, FUTEX_BITSET_MATCH_ANY);
        spk_wait_note_sleep(wait);
        if (result == -ETIMEDOUT)
            return false;
    }
    arch_fence(); /* pairs with the release */
    return true;
}

static int lock_until_wall_time(word_t *word, uint64_t deadline, const void *call_site)
{
    const int saved_errno = errno;
    struct waiter self = {.lock = word, .call_site = call_site};
    bool acquired = false;

    waiter_begin(&self, spk_os_now() + LONGEST_WALL_TIME_SPIN);
    while (!acquired && !wait_is_late(&self.wait) && spk_wait_spin(&self.wait))
        acquired = !word_read(word).state && word_take_free(word);
    if (acquired)
        spk_wait_saw(&self.wait, SAW_FREE);
    acquired = acquired || sleep_until_wall_time(word, &self.wait, deadline);
    if (acquired) {
        waiter_count_win(&self);
        diag_acquired(word, call_site);
    }
    waiter_end(&self, acquired);
    errno = saved_errno;
    return acquired ? 0 : ETIMEDOUT;
}

/* glibc decides what any other time means. It even takes NULL, which its headers rule out. */
static bool is_ordinary(const struct timespec *volatile time)
{
    return time && time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < (long)SECOND;
}

static ALWAYS_INLINE int lock_until(word_t *word, clockid_t clock, const struct timespec *time)
{
    if (lock_try(word) == 0)
        return 0;

    const uint64_t seconds = min_u64((uint64_t)time->tv_sec, NEVER / SECOND - 1);
    const uint64_t deadline = seconds * SECOND + (uint64_t)time->tv_nsec;
    return clock == CLOCK_MONOTONIC ? lock_contended(word, deadline, CALL_SITE())
                                    : lock_until_wall_time(word, deadline, CALL_SITE());
}

/* ---- Locking and unlocking. What is rare is out of line, so the rest needs no stack. ---- */

static OUT_OF_LINE int lock_after_failed_attempt(pthread_mutex_t *mutex, const void *call_site)
{
    return own_if_taken(mutex, lock_contended(word_of(mutex), NEVER, call_site));
}

static OUT_OF_LINE int lock_any_kind(pthread_mutex_t *mutex, const void *call_site)
{
    if (!is_ours(mutex))
        return GLIBC(pthread_mutex_lock)(mutex);
    return own_if_taken(mutex, acquire_slowly(word_of(mutex), NEVER, true, call_site));
}

EXPORTED LINE_ALIGNED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!is_known_to_be_ours(mutex) || UNLIKELY(owners_are_tracked()))
        return lock_any_kind(mutex, CALL_SITE());
    if (is_alone_with(mutex, 0))
        arch_store(word_of(mutex), GLIBC_HELD);
    else if (UNLIKELY(!word_take_free(word_of(mutex))))
        return lock_after_failed_attempt(mutex, CALL_SITE());
    return own_if_taken(mutex, 0);
}

/* The other reason for a slow release is to make it atomic, as every one here is. */
static ALWAYS_INLINE bool releases_are_watched(void)
{
    return (arch_load(&spk_slow_path) & ~(uint32_t)SLOW_ATOMIC_RELEASE) != 0;
}

/*
 * glibc leaves this word when it takes a mutex back after a condition wait. Where that is frequent,
 * waiters that spin keep the threads in step, and each then waits on the condition more often. So
 * it counts as a spin that failed, and the budget shrinks until such waits are rare again.
 */
static OUT_OF_LINE int release_slowly(word_t *word)
{
    if (arch_load(word) == GLIBC_CONTENDED)
        spk_history_learn(word, false);
    return release_atomically(word, false);
}

static OUT_OF_LINE int unlock_any_kind(pthread_mutex_t *mutex)
{
    if (!is_ours(mutex))
        return GLIBC(pthread_mutex_unlock)(mutex);
    glibc_mutex_disown(mutex);
    return release_slowly(word_of(mutex));
}

EXPORTED LINE_ALIGNED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (!is_known_to_be_ours(mutex) || UNLIKELY(releases_are_watched()))
        return unlock_any_kind(mutex);
    glibc_mutex_disown(mutex);
    if (is_alone_with(mutex, GLIBC_HELD))
        arch_store_release(word_of(mutex), 0);
    else if (UNLIKELY(word_release_quickly(word_of(mutex)) != QUICK_RELEASED))
        return release_slowly(word_of(mutex));
    return 0;
}

/* ---- The other functions ---- */

EXPORTED int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (UNLIKELY(!is_ours(mutex)))
        return GLIBC(pthread_mutex_trylock)(mutex);
    return own_if_taken(mutex, lock_try(word_of(mutex)));
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    if (!is_ours(mutex) || !is_ordinary(deadline))
        return GLIBC(pthread_mutex_timedlock)(mutex, deadline);
    return own_if_taken(mutex, lock_until(word_of(mutex), CLOCK_REALTIME, deadline));
}

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *deadline)
{
    if (!is_ours(mutex) || !is_ordinary(deadline) ||
        (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC))
        return GLIBC(pthread_mutex_clocklock)(mutex, clock, deadline);
    return own_if_taken(mutex, lock_until(word_of(mutex), clock, deadline));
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
