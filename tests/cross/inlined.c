/* The inlined paths as functions of their own, for instructions.sh to read. */
#define SPINPARK_INLINE
#include <spinpark.h>

void take(spinpark_t *lock)
{
    spinpark_lock(lock);
}

void release(spinpark_t *lock)
{
    spinpark_unlock(lock);
}
