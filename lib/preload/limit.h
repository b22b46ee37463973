/* How long a call may wait, as the program gave it. */
#ifndef SPK_PRELOAD_LIMIT_H
#define SPK_PRELOAD_LIMIT_H

#include "libc.h"

#include "base/arithmetic.h"
#include "os/os.h"

struct limit {
    clockid_t clock;
    const struct timespec *time; /* NULL for ever */
};

#define NO_LIMIT ((struct limit){CLOCK_REALTIME, NULL})

/* glibc decides what any other limit means. It even takes NULL, which its headers rule out. */
static inline bool is_ordinary(clockid_t clock, const struct timespec *volatile time)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && time && time->tv_sec >= 0 &&
           time->tv_nsec >= 0 && time->tv_nsec < (long)SECOND;
}

static inline uint64_t nanoseconds_of(const struct timespec *time)
{
    return min_u64((uint64_t)time->tv_sec, NEVER / SECOND - 1) * SECOND + (uint64_t)time->tv_nsec;
}

/* On spk_os_now()'s clock. It only ends a spin: glibc sleeps, and follows steps of the wall clock.
 */
static inline uint64_t spin_deadline(struct limit limit)
{
    struct timespec wall = {0, 0};

    if (!limit.time)
        return NEVER;
    const uint64_t deadline = nanoseconds_of(limit.time);
    if (limit.clock == CLOCK_MONOTONIC)
        return deadline;
    (void)GLIBC(clock_gettime)(CLOCK_REALTIME, &wall);
    return time_after(spk_os_now(), deadline - min_u64(deadline, nanoseconds_of(&wall)));
}

#endif
