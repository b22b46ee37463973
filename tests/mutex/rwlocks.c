/* What programs rely on in glibc's reader-writer locks, above all in those that are often read. */
#include "cases.h"
#include "draw.h"
#include "mutexes.h"

#include <sys/resource.h>

typedef int rwlock_call(pthread_rwlock_t *lock);

static pthread_rwlock_t rwlock;

static void init_rwlock(int kind)
{
    pthread_rwlockattr_t attributes;

    CHECK_EQUAL(pthread_rwlockattr_init(&attributes), 0);
    CHECK_EQUAL(pthread_rwlockattr_setkind_np(&attributes, kind), 0);
    CHECK_EQUAL(pthread_rwlock_init(&rwlock, &attributes), 0);
}

static void *run_call(void *call)
{
    return (void *)(intptr_t)(*(rwlock_call **)call)(&rwlock);
}

static int in_other_thread(rwlock_call *call)
{
    return (int)(intptr_t)join_thread(start_thread(run_call, &call));
}

static int read_once(pthread_rwlock_t *lock)
{
    const int result = pthread_rwlock_rdlock(lock);
    return result ? result : pthread_rwlock_unlock(lock);
}

static int write_once(pthread_rwlock_t *lock)
{
    const int result = pthread_rwlock_wrlock(lock);
    return result ? result : pthread_rwlock_unlock(lock);
}

/* Under the preload, its readers then use the table. */
static void read_often(void)
{
    for (int i = 0; i < 40; i++) {
        CHECK_EQUAL(in_other_thread(read_once), 0);
        CHECK_EQUAL(read_once(&rwlock), 0);
    }
}

static void check_free(void)
{
    CHECK_EQUAL(pthread_rwlock_trywrlock(&rwlock), 0);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    CHECK_EQUAL(rwlock.__data.__readers, 1); /* an idle write phase */
}

static int blocked_id;

static void *announce_and_run(void *call)
{
    POST(blocked_id, own_thread_id());
    return run_call(call);
}

static pthread_t start_blocked(rwlock_call **call)
{
    POST(blocked_id, 0);
    const pthread_t thread = start_thread(announce_and_run, call);
    AWAIT(PEEK(blocked_id));
    await_sleep(blocked_id);
    return thread;
}

static rwlock_call *writer = write_once;

/* Or a fork at that moment could find the lock half changed. */
TEST(a_failed_try_to_write_leaves_the_count_of_readers_alone)
{
    read_often();
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    const pthread_rwlock_t before = rwlock;
    CHECK_EQUAL(pthread_rwlock_trywrlock(&rwlock), EBUSY);
    CHECK_EQUAL(rwlock.__data.__readers, before.__data.__readers);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    check_free();
}

TEST(readers_of_a_lock_that_is_often_read_do_not_write_to_it)
{
    read_often();
    const pthread_rwlock_t before = rwlock;
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    CHECK_EQUAL(before.__data.__readers == rwlock.__data.__readers, is_preloaded());
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    check_free();
}

TEST(by_default_readers_pass_a_waiting_writer)
{
    read_often();
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    const pthread_t blocked = start_blocked(&writer);
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    read_often();
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    CHECK_EQUAL(pthread_tryjoin_np(blocked, NULL), EBUSY);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    CHECK(join_thread(blocked) == NULL);
    check_free();
}

static int is_written, reads_begun;

/* Keeps its hold until another has begun, unless that takes a millisecond. */
static void *read_in_relay(void *unused)
{
    while (!PEEK(is_written)) {
        CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
        const int own = __atomic_add_fetch(&reads_begun, 1, __ATOMIC_SEQ_CST);
        for (int naps = 0; naps < 10 && PEEK(reads_begun) == own; naps++)
            sleep_ns(US(50));
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    }
    return unused;
}

TEST(readers_that_always_overlap_do_not_starve_a_writer)
{
    pthread_t readers[8];

    if (!is_preloaded())
        skip("on glibc they do");
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        readers[i] = start_thread(read_in_relay, NULL);
    AWAIT(PEEK(reads_begun) > 100);
    CHECK_EQUAL(write_once(&rwlock), 0);
    POST(is_written, 1);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        join_thread(readers[i]);
    check_free();
}

TEST(read_whose_time_is_up_makes_no_pause_for_a_writer)
{
    static rwlock_call *writer = write_once;
    const struct timespec long_ago = {1, 0};
    struct rusage before;
    struct rusage after;

    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    const pthread_t blocked = start_blocked(&writer);
    CHECK_EQUAL(getrusage(RUSAGE_THREAD, &before), 0);
    for (const uint64_t until = now_ns() + MS(500); now_ns() < until;) {
        CHECK_EQUAL(pthread_rwlock_timedrdlock(&rwlock, &long_ago), 0);
        CHECK_EQUAL(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &long_ago), 0);
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock) + pthread_rwlock_unlock(&rwlock), 0);
    }
    CHECK_EQUAL(getrusage(RUSAGE_THREAD, &after), 0);
    CHECK(after.ru_nvcsw - before.ru_nvcsw < 10); /* one pause is dozens of sleeps */
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    CHECK(join_thread(blocked) == NULL);
}

static int has_written;

static int write_and_tell(pthread_rwlock_t *lock)
{
    CHECK_EQUAL(pthread_rwlock_wrlock(lock), 0);
    POST(has_written, 1);
    return pthread_rwlock_unlock(lock);
}

/* A writer that spun would be unknown to glibc. Spinning takes CPU time, which a sleep does not. */
TEST(a_lock_that_prefers_writers_passes_from_one_to_the_next)
{
    static rwlock_call *next_writer = write_and_tell;
    clockid_t clock;

    if (is_preloaded()) {
        set("SPIN_MAX", "1s");
        set("SPIN_MIN", "1s");
    }
    init_rwlock(PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    CHECK_EQUAL(pthread_rwlock_wrlock(&rwlock), 0);
    const pthread_t thread = start_thread(run_call, &next_writer);
    CHECK_EQUAL(pthread_getcpuclockid(thread, &clock), 0);
    AWAIT(PEEK(rwlock.__data.__writers) || clock_ns(clock) > MS(300));
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    CHECK_EQUAL(read_once(&rwlock), 0);
    CHECK(PEEK(has_written));
    join_thread(thread);
}

TEST(a_lock_that_prefers_writers_keeps_new_readers_out)
{
    init_rwlock(PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    read_often();
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    const pthread_t blocked = start_blocked(&writer);
    AWAIT(PEEK(rwlock.__data.__readers) & 2); /* a writer waits */
    CHECK_EQUAL(in_other_thread(pthread_rwlock_tryrdlock), EBUSY);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    CHECK(join_thread(blocked) == NULL);
    check_free();
}

static int write_within_50ms(pthread_rwlock_t *lock)
{
    const struct timespec deadline = time_in(CLOCK_REALTIME, MS(50));
    return pthread_rwlock_timedwrlock(lock, &deadline);
}

TEST(a_reader_goes_in_once_the_writer_before_it_times_out)
{
    static rwlock_call *impatient = write_within_50ms;

    init_rwlock(PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    read_often();
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    const pthread_t blocked = start_thread(run_call, &impatient);
    sleep_ns(MS(10));
    CHECK_EQUAL(in_other_thread(read_once), 0);
    CHECK_EQUAL((intptr_t)join_thread(blocked), ETIMEDOUT);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    check_free();
}

TEST(a_read_lock_outlives_its_thread_and_any_thread_may_release_it)
{
    for (int tries = 0; tries < 2; tries++) {
        read_often();
        CHECK_EQUAL(in_other_thread(pthread_rwlock_rdlock), 0);
        if (tries)
            CHECK_EQUAL(pthread_rwlock_trywrlock(&rwlock), EBUSY);
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
        check_free();
    }
}

TEST(a_new_lock_inherits_no_reader_from_an_old_one_at_its_address)
{
    for (int releases = 0; releases < 2; releases++) {
        read_often();
        CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
        if (releases)
            CHECK_EQUAL(in_other_thread(pthread_rwlock_unlock), 0);
        memset(&rwlock, 0, sizeof rwlock);
        CHECK_EQUAL(read_once(&rwlock), 0);
        read_often();
        check_free();
    }
}

static void *release_in_child(void *unused)
{
    CHECK_EQUAL(pthread_rwlock_trywrlock(&rwlock), EBUSY);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    check_free();
    return unused;
}

TEST(a_child_inherits_a_read_lock)
{
    read_often();
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    join_process(start_process(release_in_child, NULL));
    (void)release_in_child(NULL);
}

TEST(the_readers_of_a_shared_lock_stay_in_its_count)
{
    pthread_rwlockattr_t shared;

    CHECK_EQUAL(pthread_rwlockattr_init(&shared), 0);
    CHECK_EQUAL(pthread_rwlockattr_setpshared(&shared, PTHREAD_PROCESS_SHARED), 0);
    CHECK_EQUAL(pthread_rwlock_init(&rwlock, &shared), 0);
    read_often();
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    CHECK_EQUAL(rwlock.__data.__readers, 8); /* one reader, as another process would see it */
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    check_free();
}

static int announcements;

static void count_announcement(const spinpark_stuck_t *stuck)
{
    CHECK(stuck->lock == &rwlock);
    __atomic_add_fetch(&announcements, 1, __ATOMIC_RELEASE);
}

TEST(a_lock_that_sticks_again_is_announced_again)
{
    if (is_preloaded()) {
        set("STUCK_AFTER", "2ms");
        (void)SPINPARK(on_stuck)(count_announcement);
    }
    for (int times = 1; times <= 2; times++) {
        CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
        const pthread_t blocked = start_blocked(&writer);
        AWAIT(!is_preloaded() || PEEK(announcements) == times);
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
        CHECK(join_thread(blocked) == NULL);
    }
}

/* ---- Every call at once ---- */

static int readers_inside, writers_inside, loose_holds, is_over;

static void read_somehow(uint32_t way)
{
    const struct timespec soon = time_in(CLOCK_MONOTONIC, US(20));
    const int result = way == 0   ? pthread_rwlock_tryrdlock(&rwlock)
                       : way == 1 ? pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &soon)
                                  : pthread_rwlock_rdlock(&rwlock);

    CHECK(result == 0 || result == (way == 0 ? EBUSY : way == 1 ? ETIMEDOUT : 0));
    if (result)
        return;
    __atomic_add_fetch(&readers_inside, 1, __ATOMIC_SEQ_CST);
    CHECK(!PEEK(writers_inside));
    if (way == 2) { /* any thread may release this one */
        __atomic_add_fetch(&loose_holds, 1, __ATOMIC_SEQ_CST);
        (void)sched_yield();
    }
    for (int holds = (way != 2) + __atomic_exchange_n(&loose_holds, 0, __ATOMIC_SEQ_CST); holds;
         holds--) {
        __atomic_sub_fetch(&readers_inside, 1, __ATOMIC_SEQ_CST);
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    }
}

static void write_somehow(uint32_t way)
{
    const struct timespec soon = time_in(CLOCK_REALTIME, US(20));
    const int result = way == 0   ? pthread_rwlock_trywrlock(&rwlock)
                       : way == 1 ? pthread_rwlock_timedwrlock(&rwlock, &soon)
                                  : pthread_rwlock_wrlock(&rwlock);

    CHECK(result == 0 || result == (way == 0 ? EBUSY : way == 1 ? ETIMEDOUT : 0));
    if (result)
        return;
    CHECK_EQUAL(__atomic_add_fetch(&writers_inside, 1, __ATOMIC_SEQ_CST), 1);
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), EDEADLK);
    CHECK(!PEEK(readers_inside));
    POST(writers_inside, 0);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
}

static void *mix_calls(void *seed)
{
    uint64_t random = (uintptr_t)seed;

    while (!PEEK(is_over))
        if (draw(&random, 200))
            read_somehow(draw(&random, 16));
        else
            write_somehow(draw(&random, 4));
    return NULL;
}

TEST(no_writer_meets_a_reader_and_nobody_sleeps_on_a_free_lock)
{
    static const int kinds[] = {PTHREAD_RWLOCK_PREFER_READER_NP, PTHREAD_RWLOCK_PREFER_WRITER_NP,
                                PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP};
    pthread_t threads[4];

    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        init_rwlock(kinds[kind]);
        POST(is_over, 0);
        for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
            threads[i] = start_thread(mix_calls, (void *)i);
        sleep_ns(MS(80));
        POST(is_over, 1);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            join_thread(threads[i]);
        check_free();
    }
}
