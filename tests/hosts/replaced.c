/*
 * A program that replaces libc's functions, as time fakers, tracers and fiber runtimes do. Such a
 * function may lie or take the lock itself, so a lock call must reach none of them.
 */
#include "cases.h"
#include "crowd.h"
#include "replace.h"

REPLACE(clock_gettime);
REPLACE(gettimeofday);
REPLACE(time);
REPLACE(clock_nanosleep);
REPLACE(nanosleep);
REPLACE(usleep);
REPLACE(select);
REPLACE(poll);
REPLACE(syscall);
REPLACE(sched_yield);
REPLACE(sched_getaffinity);
REPLACE(sysconf);
REPLACE(getpid);
REPLACE(open);
REPLACE(openat);
REPLACE(read);
REPLACE(write);
REPLACE(send);
REPLACE(close);
REPLACE(pthread_mutex_lock);
REPLACE(pthread_once);
REPLACE(dl_iterate_phdr);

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

/* The preload's lookup through dlsym() is the test's own doing, so it comes before the watch. */
#define WATCHED(name, ...)                                                                         \
    __extension__({                                                                                \
        __typeof__(&spinpark_##name) function = SPINPARK(name);                                    \
        in_lock_call = true;                                                                       \
        const int returned = function(__VA_ARGS__);                                                \
        in_lock_call = false;                                                                      \
        returned;                                                                                  \
    })

static spinpark_rwlock_t rwlock;
static spinpark_t lock_of_cond;
static spinpark_cond_t cond;
static int arrived;

static void *meet_and_share(void *unused)
{
    CHECK_EQUAL(WATCHED(lock, &lock_of_cond), 0);
    (void)WATCHED(cond_wait_for, &cond, &lock_of_cond, MS(2));
    if (++arrived == 4) {
        CHECK_EQUAL(WATCHED(cond_signal, &cond), 0);
        CHECK_EQUAL(WATCHED(cond_broadcast, &cond), 0);
        AWAIT(WATCHED(cond_destroy, &cond) == 0);
    }
    while (arrived < 4)
        CHECK_EQUAL(WATCHED(cond_wait, &cond, &lock_of_cond), 0);
    CHECK_EQUAL(WATCHED(unlock, &lock_of_cond), 0);

    for (int turn = 0; turn < 10; turn++) {
        if (WATCHED(rwlock_rdlock_for, &rwlock, US(100)) != 0)
            CHECK_EQUAL(WATCHED(rwlock_rdlock, &rwlock), 0);
        sleep_ns(US(300));
        CHECK_EQUAL(WATCHED(rwlock_rdunlock, &rwlock), 0);
        if (WATCHED(rwlock_wrlock_for, &rwlock, US(100)) != 0)
            CHECK_EQUAL(WATCHED(rwlock_wrlock, &rwlock), 0);
        sleep_ns(US(300));
        CHECK_EQUAL(WATCHED(rwlock_wrunlock, &rwlock), 0);
    }
    return unused;
}

TEST(conditions_and_rwlocks_call_no_replaced_function)
{
    static const char *const ways[] = {"kernel", "sleep", "never"};
    pthread_t threads[4];

    for (unsigned trial = 0; trial < 2 * COUNT_OF(ways); trial++) {
        const unsigned sharing = trial % 2 ? SPINPARK_SHARED : 0;
        set("PARK", ways[trial / 2]);
        CHECK_EQUAL(WATCHED(rwlock_init, &rwlock, sharing), 0);
        CHECK_EQUAL(WATCHED(cond_init, &cond, sharing), 0);
        arrived = 0;
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            threads[i] = start_thread(meet_and_share, NULL);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            join_thread(threads[i]);
        CHECK_EQUAL(WATCHED(rwlock_destroy, &rwlock), 0);
    }
    CHECK(PEEK(replaced_calls) > 0 && counters().parks > 0);
}
