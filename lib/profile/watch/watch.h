/*
 * libspinpark-observe.so, which `spinpark record` preloads. Its functions leave all waiting and
 * releasing to the next library, usually libc, and tell the recorder who waits and who releases. A
 * wait is a call that follows a failed try.
 */
#ifndef SPK_PROFILE_WATCH_H
#define SPK_PROFILE_WATCH_H

/* With a widened time_t, the headers would rename the wrappers but not what they look up. */
#undef _TIME_BITS

#include "base/compiler.h"
#include "glibc/next.h"
#include "profile/record/watching.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define RECORDER spinpark_report_interface_2
#define WATCHER  spinpark_watch_interface

/* clang-format off */
#define WRAPPED_FUNCTIONS(EACH) \
    EACH(pthread_mutex_lock) EACH(pthread_mutex_trylock) EACH(pthread_mutex_unlock) \
    EACH(pthread_mutex_init) EACH(pthread_mutex_destroy) EACH(pthread_mutex_timedlock) \
    EACH(pthread_spin_lock) EACH(pthread_spin_trylock) EACH(pthread_spin_unlock) \
    EACH(pthread_spin_init) EACH(pthread_spin_destroy) \
    EACH(pthread_rwlock_rdlock) EACH(pthread_rwlock_tryrdlock) EACH(pthread_rwlock_timedrdlock) \
    EACH(pthread_rwlock_wrlock) EACH(pthread_rwlock_trywrlock) EACH(pthread_rwlock_timedwrlock) \
    EACH(pthread_rwlock_unlock) EACH(pthread_rwlock_init) EACH(pthread_rwlock_destroy) \
    EACH(pthread_cond_wait) EACH(pthread_cond_timedwait) \
    EACH(pthread_cond_signal) EACH(pthread_cond_broadcast) \
    EACH(sem_wait) EACH(sem_trywait) EACH(sem_timedwait) EACH(sem_post) \
    EACH(sem_init) EACH(sem_destroy) EACH(sem_open) \
    WRAPPED_WITH_CLOCKS(EACH)

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 30)
#define HAS_CLOCK_LOCKS 1
#define WRAPPED_WITH_CLOCKS(EACH) \
    EACH(pthread_mutex_clocklock) EACH(pthread_cond_clockwait) EACH(sem_clockwait) \
    EACH(pthread_rwlock_clockrdlock) EACH(pthread_rwlock_clockwrlock)
#else
#define WRAPPED_WITH_CLOCKS(EACH)
#endif
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define NEXT_POINTER(name) __typeof__(name) *name;
struct next_library {
    const volatile struct awaited *awaited; /* the recorder's; NULL until all is looked up */
    WRAPPED_FUNCTIONS(NEXT_POINTER)
};

extern INTERNAL struct next_library spk_next;

/* Locks are taken before any constructor runs, so whoever comes first looks the functions up. */
INTERNAL void spk_find_next(void);

static ALWAYS_INLINE const struct next_library *next(void)
{
    /* Pairs with the last store in spk_find_next(). */
    if (UNLIKELY(!__atomic_load_n(&spk_next.awaited, __ATOMIC_ACQUIRE)))
        spk_find_next();
    return &spk_next;
}

/*
 * A call to libc's try adds up to half to an uncontended pair. So a wrapper takes an idle lock by
 * itself, with libc's very stores, if the next function is glibc's and not another preload's or a
 * sanitizer's, and if locks are not being elided.
 */
#ifdef __GLIBC__
#include "glibc/mutex.h"
#include "glibc/rwlock.h"
#define MAY_IMITATE(name) (next()->name && spk_glibc_is_next(#name) && !glibc_elides_locks())
#else
#define MAY_IMITATE(name) false
#endif

/* For a function that is seldom wrapped, and so is looked up at its first call. */
#define CALL_NEXT(name, version, type)                                                             \
    __extension__({                                                                                \
        static uintptr_t function;                                                                 \
        if (!__atomic_load_n(&function, __ATOMIC_RELAXED))                                         \
            __atomic_store_n(&function, spk_glibc_next(name, version), __ATOMIC_RELAXED);          \
        (__typeof__(type) *)__atomic_load_n(&function, __ATOMIC_RELAXED);                          \
    })

/* Pairs with libc's release. */
#define TAKE_WORD(word, from, to) __sync_bool_compare_and_swap(word, from, to)

/* For thread-local variables. There is always room for those of a preload. */
#define WITHOUT_CALLS __attribute__((tls_model("initial-exec")))

/*
 * Where this thread took its latest locks. A function that ends by unlocking is often compiled to
 * jump there, and is then missing from the stack at the very release that it should be blamed for.
 * And one that releases what another took is only a wrapper.
 */
#define TAKING_BITS 3

struct taking {
    const volatile void *lock;
    const void *call_site;
    uintptr_t frame; /* lower for a deeper call */
} __attribute__((aligned(32)));

extern INTERNAL __thread struct taking spk_takings[1 << TAKING_BITS] WITHOUT_CALLS;

/* The caller's stack pointer, in a wrapper or in what is inlined into one. */
#define CALLER_FRAME() ((uintptr_t)__builtin_dwarf_cfa())

static ALWAYS_INLINE void note_taking(const volatile void *lock)
{
    spk_takings[hash_bits((uintptr_t)lock, TAKING_BITS)] =
        (struct taking){lock, CALL_SITE(), CALLER_FRAME()};
}

static inline struct taker taker_in(const struct taking *taking, const volatile void *lock,
                                    uintptr_t frame)
{
    const struct taker taker = {taking->frame < frame ? TAKER_HAS_LEFT : TAKER_KNOWN,
                                taking->call_site};
    return taking->lock == lock ? taker : NO_TAKER;
}

static inline struct taker taker_of(const volatile void *lock, uintptr_t frame)
{
    return taker_in(&spk_takings[hash_bits((uintptr_t)lock, TAKING_BITS)], lock, frame);
}

/*
 * A lock that is made by a static initialiser, as std::mutex is, can take another's address without
 * any call. So one that is initialised or waited for is marked, in a word that libc only zeroes.
 */
static inline void mark_lock(const volatile void *lock, uintptr_t *spare_word)
{
    if (spare_word)
        __atomic_store_n(spare_word, ~(uintptr_t)lock, __ATOMIC_RELAXED);
}

#if defined(__GLIBC__) && __WORDSIZE == 64
#define spare_word_of_mutex  glibc_mutex_spare_word
#define spare_word_of_rwlock glibc_rwlock_spare_word
#else
#define spare_word_of_mutex(mutex) NULL
#define spare_word_of_rwlock(lock) NULL
#endif

static inline void recognise_lock(const volatile void *lock, uintptr_t *spare_word)
{
    if (spare_word && __atomic_load_n(spare_word, __ATOMIC_RELAXED) != ~(uintptr_t)lock) {
        WATCHER.lock_is_new(lock);
        mark_lock(lock, spare_word);
    }
}

static ALWAYS_INLINE bool is_awaited(const volatile void *lock)
{
    const volatile struct awaited *awaited = next()->awaited;
    return awaited && UNLIKELY(may_be_awaited(awaited, lock));
}

/* Calls nothing, so that an unlock that passes this test needs no stack frame. */
static ALWAYS_INLINE bool is_plain_release_unless(const volatile void *lock, uint32_t objection)
{
    const volatile struct awaited *awaited = __atomic_load_n(&spk_next.awaited, __ATOMIC_ACQUIRE);
    return LIKELY(awaited) && (awaited_counts(awaited, lock) | objection) == 0;
}

#define is_plain_release(lock) is_plain_release_unless(lock, 0)

/* How long a call may wait. */
struct limit {
    const struct timespec *deadline; /* NULL for ever */
    clockid_t clock;
};

#define FOR_EVER ((struct limit){NULL, CLOCK_REALTIME})

static inline void note_limit(const struct observation *observation, struct limit limit)
{
    if (limit.deadline)
        WATCHER.describe_wait(observation, (struct wait_traits){.has_deadline = true});
}

/* Returns `result`, which is that of the call that waited. */
INTERNAL int spk_watch_outcome(const struct observation *observation, int result);

/* Return `result`, which is that of initialising or destroying the lock. */
INTERNAL int spk_watch_init(const volatile void *lock, int pshared, int result,
                            const void *call_site);
INTERNAL int spk_watch_destroy(const volatile void *lock, int result);

/* libc may refuse a bad deadline even for a free lock, so such a call must not start with a try. */
static inline bool is_valid_deadline(clockid_t clock, const struct timespec *deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
           deadline->tv_nsec >= 0 && deadline->tv_nsec < (long)SECOND;
}

#endif
