/* Clocks and waits. Load can delay anything, so tests wait for events and assert no upper time. */
#ifndef TESTS_TIMING_H
#define TESTS_TIMING_H

#include "check.h"

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define US(count) ((uint64_t)(count)*1000)
#define MS(count) (US(count) * 1000)

/* How long an event may take before the test calls it a hang. */
#define PATIENCE MS(20000)

/* Polls until the condition holds. */
#define AWAIT(condition)                                                                           \
    for (const uint64_t give_up_at = now_ns() + PATIENCE; !(condition); sleep_ns(US(50)))          \
    CHECK(now_ns() < give_up_at && "awaited: " #condition)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    CHECK_EQUAL(clock_gettime(clock, &time), 0);
    return (uint64_t)time.tv_sec * MS(1000) + (uint64_t)time.tv_nsec;
}

static inline uint64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline void sleep_ns(uint64_t length)
{
    struct timespec left = {(time_t)(length / MS(1000)), (long)(length % MS(1000))};
    while (nanosleep(&left, &left) != 0)
        CHECK_EQUAL(errno, EINTR);
}

static inline void burn_ns(uint64_t length)
{
    const uint64_t end = now_ns() + length;
    while (now_ns() < end)
        continue;
}

#endif
