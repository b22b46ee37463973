/* Conversions for the back ends that go through libc. */
#ifndef SPK_UNIX_H
#define SPK_UNIX_H

#include "base/arithmetic.h"

#include <time.h>

static inline struct timespec unix_timespec(uint64_t nanoseconds)
{
    struct timespec time = {0};
    time.tv_sec = (time_t)(nanoseconds / SECOND);
    time.tv_nsec = (long)(nanoseconds % SECOND);
    return time;
}

static inline uint64_t unix_clock(clockid_t clock)
{
    struct timespec time = {0};
    (void)clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* From a count that is negative on failure. */
static inline unsigned unix_cpus(long count)
{
    return count > 1 ? (unsigned)count : 1;
}

#endif
