/*
 * The uncontended paths, in the caller. Do not include this: define SPINPARK_INLINE before
 * spinpark.h or spinpark.hpp.
 *
 * Callers compile in these facts about the word, so no release changes them:
 *
 *   - whoever turns bit 0 from 0 to 1 holds the lock;
 *   - a word of exactly 1, or 5 if it is shared, is released by clearing bit 0;
 *   - any other word is the library's business.
 */
#ifndef SPINPARK_INLINE_H
#define SPINPARK_INLINE_H

#include "spinpark.h"

#define SPINPARK_WORD_LOCKED 1U
#define SPINPARK_WORD_SHARED 4U

#if defined(__x86_64__) || defined(__i386__)

/* Compilers may turn a fetch-and-or into a loop around a compare-and-swap. */
static __inline__ int spinpark_inline_take(spinpark_t *lock)
{
    int was_locked;
    __asm__ __volatile__("lock; bts{l $0,(%2)| DWORD PTR [%2],0}"
                         : "+m"(lock->opaque), "=@ccc"(was_locked)
                         : "r"(&lock->opaque)
                         : "memory");
    return !was_locked;
}

/* Not locked: the library's waiters allow for the race that this leaves. */
static __inline__ int spinpark_inline_release(spinpark_t *lock, uint32_t held)
{
    int swapped;
    const uint32_t released = held - SPINPARK_WORD_LOCKED;
    __asm__ __volatile__("cmpxchg{l %3,%0| %0,%3}"
                         : "+m"(lock->opaque), "=@ccz"(swapped), "+a"(held)
                         : "r"(released)
                         : "memory");
    return swapped;
}

#else

static __inline__ int spinpark_inline_take(spinpark_t *lock)
{
    return !(__atomic_fetch_or(&lock->opaque, SPINPARK_WORD_LOCKED, __ATOMIC_ACQUIRE) &
             SPINPARK_WORD_LOCKED);
}

static __inline__ int spinpark_inline_release(spinpark_t *lock, uint32_t held)
{
    return __atomic_compare_exchange_n(&lock->opaque, &held, held - SPINPARK_WORD_LOCKED, 0,
                                       __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

#endif

/* Always inlined, so that the library sees the caller's own call site. */
#define SPINPARK_INLINED static __inline__ __attribute__((__always_inline__))

#define SPINPARK_TRUSTED(annotation)                                                               \
    SPINPARK_ANNOTATE(annotation) SPINPARK_ANNOTATE(__no_thread_safety_analysis__)

SPINPARK_INLINED int spinpark_inline_lock(spinpark_t *lock)
    SPINPARK_TRUSTED(__acquire_capability__(*lock));
SPINPARK_INLINED int spinpark_inline_trylock(spinpark_t *lock)
    SPINPARK_TRUSTED(__try_acquire_capability__(0, *lock));
SPINPARK_INLINED int spinpark_inline_lock_for(spinpark_t *lock, uint64_t nanoseconds)
    SPINPARK_TRUSTED(__try_acquire_capability__(0, *lock));
SPINPARK_INLINED int spinpark_inline_unlock(spinpark_t *lock)
    SPINPARK_TRUSTED(__release_capability__(*lock));

SPINPARK_INLINED int spinpark_inline_lock(spinpark_t *lock)
{
    return __builtin_expect(spinpark_inline_take(lock), 1) ? 0 : spinpark_lock(lock);
}

/* Reads first, so that a loop around it does not take the cache line from the holder. */
SPINPARK_INLINED int spinpark_inline_trylock(spinpark_t *lock)
{
    if (!(__atomic_load_n(&lock->opaque, __ATOMIC_RELAXED) & SPINPARK_WORD_LOCKED) &&
        spinpark_inline_take(lock))
        return 0;
    return spinpark_trylock(lock);
}

SPINPARK_INLINED int spinpark_inline_lock_for(spinpark_t *lock, uint64_t nanoseconds)
{
    return __builtin_expect(spinpark_inline_take(lock), 1) ? 0
                                                           : spinpark_lock_for(lock, nanoseconds);
}

SPINPARK_INLINED int spinpark_inline_unlock(spinpark_t *lock)
{
    const uint32_t held = __atomic_load_n(&lock->opaque, __ATOMIC_RELAXED);
    if (__builtin_expect((held & ~SPINPARK_WORD_SHARED) != SPINPARK_WORD_LOCKED, 0))
        return spinpark_unlock(lock);
    return __builtin_expect(spinpark_inline_release(lock, held), 1) ? 0
                                                                    : spinpark_unlock_raced(lock);
}

/* A name without arguments still means the library's function. */
#define spinpark_lock(...)     spinpark_inline_lock(__VA_ARGS__)
#define spinpark_trylock(...)  spinpark_inline_trylock(__VA_ARGS__)
#define spinpark_lock_for(...) spinpark_inline_lock_for(__VA_ARGS__)
#define spinpark_unlock(...)   spinpark_inline_unlock(__VA_ARGS__)

#endif
