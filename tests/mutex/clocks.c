/* Deadlines. No test may set the wall clock, so these look at what the kernel is asked to do. */
#include "cases.h"
#include "mutexes.h"

#include <linux/futex.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct timespec deadline;

static int lock_until_wall_time(pthread_mutex_t *wanted)
{
    return pthread_mutex_timedlock(wanted, &deadline);
}

static int lock_until_named_wall_time(pthread_mutex_t *wanted)
{
    return pthread_mutex_clocklock(wanted, CLOCK_REALTIME, &deadline);
}

static int lock_until_steady_time(pthread_mutex_t *wanted)
{
    return pthread_mutex_clocklock(wanted, CLOCK_MONOTONIC, &deadline);
}

static const struct timed_way {
    mutex_call *take;
    clockid_t clock;
} ways[] = {
    {lock_until_wall_time, CLOCK_REALTIME},
    {lock_until_named_wall_time, CLOCK_REALTIME},
    {lock_until_steady_time, CLOCK_MONOTONIC},
};

TEST(a_timed_lock_gives_up_no_sooner_than_its_deadline)
{
    lock(&mutex);
    for (const struct timed_way *way = ways; way < ways + COUNT_OF(ways); way++) {
        for (uint64_t patience = US(1); patience < MS(50); patience *= 5) {
            const uint64_t end = clock_ns(way->clock) + patience;

            deadline = timespec_at(end);
            CHECK_EQUAL(way->take(&mutex), ETIMEDOUT);
            CHECK(clock_ns(way->clock) >= end);
        }
    }
    unlock(&mutex);
    check_unused(&mutex);
}

TEST(the_latest_deadline_does_not_wrap_round)
{
    deadline = (struct timespec){(time_t)(~0ULL >> (65 - 8 * sizeof(time_t))), 999999999};
    for (const struct timed_way *way = ways; way < ways + COUNT_OF(ways); way++) {
        lock(&mutex);
        struct taker *sleeper = start_sleeper(&mutex, way->take);
        unlock(&mutex);
        CHECK_EQUAL(finish_taker(sleeper), 0);
    }
}

static int lock_until_no_time(pthread_mutex_t *wanted)
{
    static const struct timespec *volatile none;
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): programs do */
    return pthread_mutex_timedlock(wanted, none);
}

TEST(a_null_deadline_waits_for_ever)
{
    if (sizeof(long) != 8)
        skip("glibc reads it there, to widen it");
    lock(&mutex);
    struct taker *sleeper = start_sleeper(&mutex, lock_until_no_time);
    unlock(&mutex);
    CHECK_EQUAL(finish_taker(sleeper), 0);
}

struct futex_call {
    unsigned long number, word, operation, expected, time;
};

static bool is_asleep_in(const void *object, size_t size, int id, struct futex_call *call)
{
    unsigned long *const fields[] = {&call->number, &call->word, &call->operation, &call->expected,
                                     &call->time};
    char *rest = (char *)thread_file(id, "syscall");

    if (!*rest)
        skip("/proc does not show system calls");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = strtoul(rest, &rest, 0);
    return call->word - (uintptr_t)object < size;
}

/* The kernel moves an absolute sleep on the wall clock with each step of it, and no other sleep. */
static void check_sleep(const void *object, size_t size, const struct taker *sleeper,
                        clockid_t clock)
{
    struct futex_call call;

    if (is_emulated() || sizeof(long) != 8)
        skip("the kernel's arguments are not the program's");
    AWAIT(is_asleep_in(object, size, sleeper->id, &call));
    CHECK_EQUAL(call.operation & FUTEX_CMD_MASK, FUTEX_WAIT_BITSET);
    CHECK_EQUAL((call.operation & FUTEX_CLOCK_REALTIME) != 0, clock == CLOCK_REALTIME);
    CHECK(call.time && memcmp((void *)call.time, &deadline, sizeof deadline) == 0);
}

TEST(only_a_wait_on_the_wall_clock_follows_its_steps)
{
    for (const struct timed_way *way = ways; way < ways + COUNT_OF(ways); way++) {
        deadline = time_in(way->clock, 2 * PATIENCE);
        lock(&mutex);
        struct taker *sleeper = start_sleeper(&mutex, way->take);
        check_sleep(&mutex, sizeof mutex, sleeper, way->clock);
        unlock(&mutex);
        CHECK_EQUAL(finish_taker(sleeper), 0);
    }
}

static pthread_cond_t cond;

static int wait_by_own_clock(pthread_mutex_t *own)
{
    lock(own);
    return pthread_cond_timedwait(&cond, own, &deadline);
}

TEST(a_condition_sleeps_on_the_clock_that_it_was_made_with)
{
    for (const struct timed_way *way = ways; way < ways + COUNT_OF(ways); way++) {
        pthread_condattr_t attributes;

        CHECK_EQUAL(pthread_condattr_init(&attributes), 0);
        CHECK_EQUAL(pthread_condattr_setclock(&attributes, way->clock), 0);
        CHECK_EQUAL(pthread_cond_init(&cond, &attributes), 0);
        deadline = time_in(way->clock, 2 * PATIENCE);
        struct taker *sleeper = start_sleeper(&mutex, wait_by_own_clock);
        check_sleep(&cond, sizeof cond, sleeper, way->clock);
        CHECK_EQUAL(pthread_cond_signal(&cond), 0);
        CHECK_EQUAL(finish_taker(sleeper), 0);
    }
}
