/*
 * Makes PostgreSQL's spinlocks spinpark's. adapt.sh includes this in storage/s_lock.h, after the
 * CPU's own definitions, so that SPIN_DELAY stays as it was for the buffer headers' spin loops.
 */
#ifndef S_LOCK_SPINPARK_H
#define S_LOCK_SPINPARK_H

#define SPINPARK_INLINE
#include <spinpark.h>

#undef S_INIT_LOCK
#undef S_LOCK
#undef S_UNLOCK
#undef S_LOCK_FREE
#undef TAS
#undef TAS_SPIN

#define slock_t spinpark_t

/* Each contender is a process. The casts drop the `volatile` that older callers still pass. */
#define S_INIT_LOCK(lock) ((void)spinpark_init((spinpark_t *)(lock), SPINPARK_SHARED))
#define S_LOCK(lock)      s_lock_at((spinpark_t *)(lock), __FILE__, __LINE__, __func__)
#define S_UNLOCK(lock)    ((void)spinpark_unlock((spinpark_t *)(lock)))
#define S_LOCK_FREE(lock) (!spinpark_is_locked((const spinpark_t *)(lock)))
#define TAS(lock)         (spinpark_trylock((spinpark_t *)(lock)) != 0)

/* Waits with the stuck check on, which is otherwise off because it slows the library. */
extern int s_lock_or_panic(spinpark_t *lock, const char *file, int line, const char *function);

static inline int s_lock_at(spinpark_t *lock, const char *file, int line, const char *function)
{
    const uint64_t second = 1000000000;
    return spinpark_lock_for(lock, second) == 0 ? 0 : s_lock_or_panic(lock, file, line, function);
}

#endif
