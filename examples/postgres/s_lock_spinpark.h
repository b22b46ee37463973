/*
 * Makes PostgreSQL's spinlocks spinpark's. adapt.sh includes this in storage/s_lock.h, after the
 * CPU's own definitions, so that SPIN_DELAY stays as it was for the buffer headers' spin loops.
 */
#ifndef S_LOCK_SPINPARK_H
#define S_LOCK_SPINPARK_H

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

/* Where this process last asked for a lock, for the message if it turns out to be stuck. */
extern PGDLLIMPORT struct s_lock_site {
    const char *file;
    const char *function;
    int line;
} s_lock_site;

static inline int s_lock_at(spinpark_t *lock, const char *file, int line, const char *function)
{
    s_lock_site.file = file;
    s_lock_site.function = function;
    s_lock_site.line = line;
    return spinpark_lock(lock);
}

#endif
