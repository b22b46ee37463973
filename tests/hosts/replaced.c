/*
 * A program that replaces libc's functions, as time fakers, tracers and fiber runtimes do. Such a
 * function may lie or take the lock itself, so a lock call must reach none of them.
 */
#include "cases.h"
#include "crowd.h"

#include <dlfcn.h>

static __thread bool in_lock_call;
static int replaced_calls;

typedef long any_function(long, long, long, long, long, long, long);

static any_function *original(const char *name)
{
    if (in_lock_call) {
        in_lock_call = false;
        check_failed(__FILE__, __LINE__, name);
    }
    __atomic_add_fetch(&replaced_calls, 1, __ATOMIC_RELAXED);
    return __extension__(any_function *) dlsym(RTLD_NEXT, name);
}

#define REPLACE(name)                                                                              \
    any_function replaced_##name __asm__(#name);                                                   \
    long replaced_##name(long a, long b, long c, long d, long e, long f, long g)                   \
    {                                                                                              \
        return original(#name)(a, b, c, d, e, f, g);                                               \
    }

/* clang-format off */
REPLACE(clock_gettime) REPLACE(gettimeofday) REPLACE(time)
REPLACE(clock_nanosleep) REPLACE(nanosleep) REPLACE(usleep) REPLACE(select) REPLACE(poll)
REPLACE(syscall) REPLACE(sched_yield) REPLACE(sched_getaffinity) REPLACE(sysconf) REPLACE(getpid)
REPLACE(open) REPLACE(openat) REPLACE(read) REPLACE(write) REPLACE(send) REPLACE(close)
REPLACE(pthread_mutex_lock) REPLACE(pthread_once) REPLACE(dl_iterate_phdr)
    /* clang-format on */

    static int watched(int (*call)(subject_t *), subject_t *lock)
{
    in_lock_call = true;
    const int result = call(lock);
    in_lock_call = false;
    return result;
}

static int watched_lock(subject_t *lock)
{
    return watched(SUBJECT(lock), lock);
}

static int watched_unlock(subject_t *lock)
{
    return watched(SUBJECT(unlock), lock);
}

static void contend(int sharing)
{
    struct crowd *crowd = new_crowd(sharing);

    take(&crowd->tally.lock);
    for (int i = 0; i < 4; i++)
        add_member(crowd, IN_THREAD,
                   (struct member){.acquire = watched_lock, .release = watched_unlock});
    let_sleep_deepen();
    CHECK_EQUAL(watched_unlock(&crowd->tally.lock), 0);
    finish_crowd(crowd);
    CHECK(PEEK(replaced_calls) > 0);
}

TEST(no_way_of_waiting_calls_a_replaced_function)
{
    static const char *const ways[] = {"kernel", "sleep", "never"};

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        set("PARK", ways[i]);
        contend(SUBJECT_PRIVATE);
        contend(SUBJECT_SHARED);
    }
    CHECK(counters().parks > 0 && counters().wakes > 0);
}

TEST(the_stuck_message_calls_no_replaced_function)
{
    char line[2048] = "";
    int ends[2];
    const int real_stderr = dup(STDERR_FILENO);

    CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    set("STUCK_AFTER", "5ms");
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    struct waiter *waiter = start_waiter_with(watched_lock, lock, IN_THREAD);
    CHECK(read(ends[0], line, sizeof line - 1) > 0);
    CHECK(dup2(real_stderr, STDERR_FILENO) >= 0);
    CHECK(strstr(line, "is stuck"));
    hand_over(lock, waiter);
}
