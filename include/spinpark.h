/* spinpark: a lock that spins while spinning pays and sleeps in the kernel when it does not. */
#ifndef SPINPARK_H
#define SPINPARK_H

#include <stddef.h>
#include <stdint.h>

/* For Clang's -Wthread-safety. Define SPINPARK_NO_ANNOTATIONS to keep these locks out of it. */
#if defined(__clang__) && defined(__has_attribute) && !defined(SPINPARK_NO_ANNOTATIONS)
#if __has_attribute(__acquire_capability__)
#define SPINPARK_ANNOTATE(annotation) __attribute__((annotation))
#endif
#endif
#ifndef SPINPARK_ANNOTATE
#define SPINPARK_ANNOTATE(annotation)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Functions that can fail return an error number. None changes errno. */

/* ---- The lock ---- */

#if defined(__hppa) || defined(__hppa__)
/* PA-RISC's only atomic needs a 16-byte-aligned word in which zero means held. */
typedef struct SPINPARK_ANNOTATE(__capability__("mutex")) {
    uint32_t opaque[12];
} spinpark_t;
/* clang-format off */
#define SPINPARK_INIT {{1, 1, 1, 1}}
/* clang-format on */
#else
/* Free and private to the process when zeroed. */
typedef struct SPINPARK_ANNOTATE(__capability__("mutex")) {
    uint32_t opaque;
} spinpark_t;
/* clang-format off */
#define SPINPARK_INIT {0}
/* clang-format on */
#endif

/* The lock is used by several processes, or through several mappings. */
#define SPINPARK_SHARED 1U

/* 0, or EINVAL for an unknown flag. */
int spinpark_init(spinpark_t *lock, unsigned flags);

/* 0, or EBUSY if the lock is held. Optional: a lock owns no resource. */
int spinpark_destroy(spinpark_t *lock);

/* Always 0. Not recursive, and not a cancellation point. */
int spinpark_lock(spinpark_t *lock) SPINPARK_ANNOTATE(__acquire_capability__(*lock));

/* 0, or EBUSY if the lock is held or is being handed to a waiter. It never waits. */
int spinpark_trylock(spinpark_t *lock) SPINPARK_ANNOTATE(__try_acquire_capability__(0, *lock));

/* 0, or ETIMEDOUT. An idle lock is taken however short the time. */
int spinpark_lock_for(spinpark_t *lock, uint64_t nanoseconds)
    SPINPARK_ANNOTATE(__try_acquire_capability__(0, *lock));

/* The same, with a deadline on the clock of spinpark_now(). */
int spinpark_lock_until(spinpark_t *lock, uint64_t deadline)
    SPINPARK_ANNOTATE(__try_acquire_capability__(0, *lock));

/* Always 0. Any thread may unlock, and the next owner may free the lock at once. */
int spinpark_unlock(spinpark_t *lock) SPINPARK_ANNOTATE(__release_capability__(*lock));

/* For inlined code alone: unlocks after a failed attempt, which may have hidden a waiter. */
int spinpark_unlock_raced(spinpark_t *lock) SPINPARK_ANNOTATE(__release_capability__(*lock));

/* 1 or 0. For assertions: the answer can be stale on return. */
int spinpark_is_locked(const spinpark_t *lock);

/* Monotonic nanoseconds: CLOCK_MONOTONIC where the system has it. */
uint64_t spinpark_now(void);

/* ---- The condition variable ---- */

#if defined(__hppa) || defined(__hppa__)
typedef struct {
    uint32_t opaque[10];
} spinpark_cond_t;
/* clang-format off */
#define SPINPARK_COND_INIT {{2, 2, 2, 2, 0, 2, 2, 2, 2}}
/* clang-format on */
#else
/* Ready and private to the process when zeroed. */
typedef struct {
    uint32_t opaque[2];
} spinpark_cond_t;
/* clang-format off */
#define SPINPARK_COND_INIT {{0}}
/* clang-format on */
#endif

/* 0, or EINVAL for an unknown flag. */
int spinpark_cond_init(spinpark_cond_t *cond, unsigned flags);

/* Waits until signalled waiters have let go of the memory. 0, or EBUSY if any waiter remains. */
int spinpark_cond_destroy(spinpark_cond_t *cond);

/* Unlocks, waits, and locks again. Always 0. It may return unsignalled, so call it in a loop. */
int spinpark_cond_wait(spinpark_cond_t *cond, spinpark_t *lock)
    SPINPARK_ANNOTATE(__requires_capability__(*lock));

/* 0, or ETIMEDOUT. Either way the caller holds the lock again. */
int spinpark_cond_wait_for(spinpark_cond_t *cond, spinpark_t *lock, uint64_t nanoseconds)
    SPINPARK_ANNOTATE(__requires_capability__(*lock));
int spinpark_cond_wait_until(spinpark_cond_t *cond, spinpark_t *lock, uint64_t deadline)
    SPINPARK_ANNOTATE(__requires_capability__(*lock));

/* Wake at least one waiter, and all of them, with or without the lock. Always 0. */
int spinpark_cond_signal(spinpark_cond_t *cond);
int spinpark_cond_broadcast(spinpark_cond_t *cond);

/* ---- The reader-writer lock ---- */

#if defined(__hppa) || defined(__hppa__)
typedef struct SPINPARK_ANNOTATE(__capability__("mutex")) {
    uint32_t opaque[17];
} spinpark_rwlock_t;
/* clang-format off */
#define SPINPARK_RWLOCK_INIT {{1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 2, 2}}
/* clang-format on */
#else
/* Free and private to the process when zeroed. */
typedef struct SPINPARK_ANNOTATE(__capability__("mutex")) {
    uint32_t opaque[2];
} spinpark_rwlock_t;
/* clang-format off */
#define SPINPARK_RWLOCK_INIT {{0}}
/* clang-format on */
#endif

/* As for spinpark_t. */
int spinpark_rwlock_init(spinpark_rwlock_t *lock, unsigned flags);
int spinpark_rwlock_destroy(spinpark_rwlock_t *lock);

/*
 * These return as their namesakes for spinpark_t do, or EAGAIN if there are two million readers. A
 * waiting writer keeps new readers out, but not a thread that has a read lock already.
 */
int spinpark_rwlock_rdlock(spinpark_rwlock_t *lock)
    SPINPARK_ANNOTATE(__acquire_shared_capability__(*lock));
int spinpark_rwlock_tryrdlock(spinpark_rwlock_t *lock)
    SPINPARK_ANNOTATE(__try_acquire_shared_capability__(0, *lock));
int spinpark_rwlock_rdlock_for(spinpark_rwlock_t *lock, uint64_t nanoseconds)
    SPINPARK_ANNOTATE(__try_acquire_shared_capability__(0, *lock));
int spinpark_rwlock_rdlock_until(spinpark_rwlock_t *lock, uint64_t deadline)
    SPINPARK_ANNOTATE(__try_acquire_shared_capability__(0, *lock));
int spinpark_rwlock_rdunlock(spinpark_rwlock_t *lock)
    SPINPARK_ANNOTATE(__release_shared_capability__(*lock));

int spinpark_rwlock_wrlock(spinpark_rwlock_t *lock)
    SPINPARK_ANNOTATE(__acquire_capability__(*lock));
int spinpark_rwlock_trywrlock(spinpark_rwlock_t *lock)
    SPINPARK_ANNOTATE(__try_acquire_capability__(0, *lock));
int spinpark_rwlock_wrlock_for(spinpark_rwlock_t *lock, uint64_t nanoseconds)
    SPINPARK_ANNOTATE(__try_acquire_capability__(0, *lock));
int spinpark_rwlock_wrlock_until(spinpark_rwlock_t *lock, uint64_t deadline)
    SPINPARK_ANNOTATE(__try_acquire_capability__(0, *lock));
int spinpark_rwlock_wrunlock(spinpark_rwlock_t *lock)
    SPINPARK_ANNOTATE(__release_capability__(*lock));

/* ---- Settings ---- */

/*
 * Names are those of spinpark(7), in any case, with or without "SPINPARK_". Both functions are safe
 * while locks are in use, though not in a signal handler, and neither prints a refusal.
 */

/* 0, ENOENT for an unknown name, or EINVAL for a bad value. NULL or "" restores the default. */
int spinpark_set(const char *name, const char *value);

/* Writes the value in force as text. 0, ENOENT, or ERANGE if `size` is too small. */
int spinpark_get(const char *name, char *value, size_t size);

/* ---- Observation ---- */

/* Totals for this process. Later releases only append fields. */
typedef struct {
    uint64_t contended; /* acquisitions whose first attempt failed */
    uint64_t spin_wins; /* those of them that never parked */
    uint64_t parks;     /* times that a waiter went to sleep */
    uint64_t wakes;     /* times that the kernel was asked to wake one */
    uint64_t rescues;   /* safety timeouts that found a wake-up missing */
    uint64_t timeouts;  /* timed locks that gave up */
} spinpark_stats_t;

/* Pass sizeof *stats. Fields that this release does not know are zeroed. Always 0. */
int spinpark_stats(spinpark_stats_t *stats, size_t size);

/*
 * Names a lock of spinpark's, or one that a preload has replaced, in the contention report, if that
 * is on. Up to 63 bytes are copied, and kept until the lock is destroyed or initialised again. NULL
 * removes the name. 0, EINVAL for a NULL lock, or ENOSPC if too many locks have names.
 */
int spinpark_name(const volatile void *lock, const char *name);

/*
 * Writes the contention report now. If it was off, recording begins here. `destination` is as for
 * SPINPARK_REPORT; NULL means that setting, or else stderr. 0, ENOSYS if the report is not
 * installed, or the error of the write. A failure is also explained on stderr.
 */
int spinpark_report(const char *destination);

/* The library's version, such as "1.2.0". */
const char *spinpark_version(void);

/* ---- Stuck locks ---- */

#define SPINPARK_HOLDER_UNKNOWN 0
#define SPINPARK_HOLDER_ALIVE   1
#define SPINPARK_HOLDER_DEAD    2

/* Later releases only append fields. Threads have the ids that ps and debuggers show. */
typedef struct {
    size_t size;               /* of this structure, in the running library */
    const volatile void *lock; /* one of spinpark's, or one that a preload has replaced */
    const void *call_site;     /* where the waiter's lock call returns to, or NULL */
    uint64_t waited;           /* nanoseconds */
    uint64_t waiter;           /* the calling thread, or 0 if unknown */
    uint64_t holder;           /* the thread that took the lock, or 0 if unknown */
    uint64_t holder_state;     /* one of SPINPARK_HOLDER_* */
} spinpark_stuck_t;

typedef void (*spinpark_stuck_handler_t)(const spinpark_stuck_t *stuck);

/*
 * Installs a handler that is called in place of the message, by one waiter, when a lock has been
 * stuck for SPINPARK_STUCK_AFTER. It may end the process. If it returns, SPINPARK_STUCK_ACTION
 * follows. NULL restores the message. Returns the previous handler.
 */
spinpark_stuck_handler_t spinpark_on_stuck(spinpark_stuck_handler_t handler);

#ifdef __cplusplus
}
#endif

/* ThreadSanitizer has to hear of each hand-over from the library. */
#if defined(__SANITIZE_THREAD__)
#define SPINPARK_THREAD_SANITIZED
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SPINPARK_THREAD_SANITIZED
#endif
#endif

/* SPINPARK_INLINE puts the uncontended paths in the caller, where this compiler and CPU allow. */
#if defined(SPINPARK_INLINE) && defined(__GNUC__) && !defined(SPINPARK_THREAD_SANITIZED) &&        \
    (((defined(__x86_64__) || defined(__i386__)) && defined(__GCC_ASM_FLAG_OUTPUTS__)) ||          \
     defined(__aarch64__) || defined(__powerpc__))
#include "spinpark_inline.h"
#endif

#endif
