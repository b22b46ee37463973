/* Waits on the locks that stay glibc's. outcomes.c has their errors. */
#include "cases.h"
#include "mutexes.h"

static void check_that_spinpark_saw_no_wait(void)
{
    CHECK(!is_preloaded() || counters().contended + counters().parks + counters().wakes == 0);
}

static pthread_mutex_t *new_mutex(int (*choose)(pthread_mutexattr_t *, int), int choice)
{
    pthread_mutex_t *mutex = shared_memory(sizeof(pthread_mutex_t));
    pthread_mutexattr_t attributes;

    CHECK_EQUAL(pthread_mutexattr_init(&attributes), 0);
    CHECK_EQUAL(choose(&attributes, choice), 0);
    const int error = pthread_mutex_init(mutex, &attributes);
    if (error == ENOTSUP)
        skip("this kernel lacks that kind of mutex");
    CHECK_EQUAL(error, 0);
    return mutex;
}

static void wait_once(pthread_mutex_t *mutex)
{
    lock(mutex);
    struct taker *sleeper = start_sleeper(mutex, pthread_mutex_lock);
    unlock(mutex);
    CHECK_EQUAL(finish_taker(sleeper), 0);
}

TEST(other_kinds_of_mutex_are_waited_for_in_glibc)
{
    wait_once(new_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE));
    wait_once(new_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK));
    wait_once(new_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED));
    wait_once(new_mutex(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST));
    wait_once(new_mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT));
    check_that_spinpark_saw_no_wait();
}

TEST(default_normal_and_adaptive_mutexes_are_waited_for_in_spinpark)
{
    wait_once(new_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_PRIVATE));
    wait_once(new_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_NORMAL));
    wait_once(new_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_ADAPTIVE_NP));
    CHECK_EQUAL(is_preloaded(), getenv("SPINPARK_STRICT") != NULL);
    CHECK(!is_preloaded() || counters().contended == 3);
}

TEST(a_robust_mutex_tells_of_its_dead_owner)
{
    pthread_mutex_t *mutex = new_mutex(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);

    CHECK_EQUAL(finish_taker(start_taker(mutex, pthread_mutex_lock, NULL)), 0);
    CHECK_EQUAL(pthread_mutex_lock(mutex), EOWNERDEAD);
    CHECK_EQUAL(pthread_mutex_consistent(mutex), 0);
    unlock(mutex);
    CHECK_EQUAL(finish_taker(start_taker(mutex, pthread_mutex_lock, NULL)), 0);
    CHECK_EQUAL(lock_by_wall_clock(mutex), EOWNERDEAD);
    unlock(mutex);
    CHECK_EQUAL(pthread_mutex_lock(mutex), ENOTRECOVERABLE);
}

static void *lock_and_unlock(void *mutex)
{
    lock(mutex);
    unlock(mutex);
    check_that_spinpark_saw_no_wait();
    return NULL;
}

TEST(a_shared_mutex_wakes_another_process)
{
    pthread_mutex_t *mutex = new_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);

    lock(mutex);
    const pid_t child = start_process(lock_and_unlock, mutex);
    AWAIT(PEEK(mutex->__data.__lock) > 1);
    sleep_ns(MS(5));
    unlock(mutex);
    join_process(child);
}

static pthread_rwlock_t rwlock;
static int writer_id;

static void *write_once(void *unused)
{
    POST(writer_id, own_thread_id());
    CHECK_EQUAL(pthread_rwlock_wrlock(&rwlock), 0);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    return unused;
}

TEST(a_reader_may_lock_again_while_a_writer_waits)
{
    CHECK_EQUAL(pthread_rwlock_init(&rwlock, NULL), 0);
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    const pthread_t writer = start_thread(write_once, NULL);
    AWAIT(PEEK(writer_id));
    await_sleep(writer_id);
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    join_thread(writer);
    check_that_spinpark_saw_no_wait();
}
