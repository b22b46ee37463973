/* Waits on the mutexes that stay glibc's. outcomes.c has their errors. */
#include "cases.h"
#include "mutexes.h"

static void wait_once(pthread_mutex_t *mutex)
{
    lock(mutex);
    struct taker *sleeper = start_sleeper(mutex, pthread_mutex_lock);
    unlock(mutex);
    CHECK_EQUAL(finish_taker(sleeper), 0);
}

TEST(waits_for_other_kinds_are_counted_unless_they_have_a_priority_protocol)
{
    wait_once(mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE));
    wait_once(mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK));
    wait_once(mutex_with(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED));
    wait_once(mutex_with(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST));
    wait_once(mutex_with(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT));
    CHECK(!is_preloaded() || counters().contended == 4);
}

TEST(default_normal_and_adaptive_mutexes_are_waited_for_in_spinpark)
{
    wait_once(mutex_with(pthread_mutexattr_setpshared, PTHREAD_PROCESS_PRIVATE));
    wait_once(mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_NORMAL));
    wait_once(mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_ADAPTIVE_NP));
    CHECK_EQUAL(is_preloaded(), getenv("SPINPARK_STRICT") != NULL);
    CHECK(!is_preloaded() || counters().contended == 3);
}

static pthread_mutex_t *mutex_that_outlives_holders(void)
{
    if (is_emulated())
        skip("the emulator keeps no list of robust mutexes");
    return mutex_with(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
}

TEST(a_robust_mutex_tells_of_its_dead_owner)
{
    pthread_mutex_t *mutex = mutex_that_outlives_holders();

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
    return NULL;
}

TEST(a_shared_mutex_wakes_another_process)
{
    pthread_mutex_t *mutex = mutex_with(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);

    lock(mutex);
    const pid_t child = start_process(lock_and_unlock, mutex);
    AWAIT(PEEK(mutex->__data.__lock) > 1);
    sleep_ns(MS(5));
    unlock(mutex);
    join_process(child);
}

static long *guarded;

static void *count_up(void *mutex)
{
    for (int i = 0; i < 20000; i++) {
        CHECK_EQUAL(i % 8 ? pthread_mutex_lock(mutex) : lock_by_wall_clock(mutex), 0);
        ++*guarded;
        unlock(mutex);
    }
    return NULL;
}

static void contend_for(pthread_mutex_t *mutex)
{
    pthread_t threads[4];

    guarded = shared_memory(sizeof *guarded);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(count_up, mutex);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(*guarded, 20000 * COUNT_OF(threads));
    check_unused(mutex);
}

TEST(other_kinds_of_mutex_exclude)
{
    contend_for(mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE));
    contend_for(mutex_with(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK));
    contend_for(mutex_with(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED));
    contend_for(mutex_with(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST));
}

static void contend_in_processes_for(pthread_mutex_t *mutex)
{
    pid_t children[4];

    guarded = shared_memory(sizeof *guarded);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        children[i] = start_process(count_up, mutex);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        join_process(children[i]);
    CHECK_EQUAL(*guarded, 20000 * COUNT_OF(children));
    check_unused(mutex);
}

/* A process with one thread may skip atomics only on a private mutex. */
TEST(shared_mutexes_of_every_type_exclude_processes)
{
    for (int type = 0; type < MUTEX_TYPES; type++) {
        contend_in_processes_for(mutex_of(type, SHARED));
        contend_in_processes_for(mutex_of(type, ROBUST));
    }
}

TEST(a_waiter_learns_that_the_holder_of_a_robust_mutex_died)
{
    pthread_mutex_t *mutex = mutex_that_outlives_holders();

    lock(mutex);
    struct taker *one = start_taker(mutex, pthread_mutex_lock, NULL);
    struct taker *other = start_taker(mutex, pthread_mutex_lock, NULL);
    unlock(mutex);
    CHECK_EQUAL(finish_taker(one) + finish_taker(other), EOWNERDEAD);
}

static void take_and_check_owner(pthread_mutex_t *checked, pthread_rwlock_t *rwlock)
{
    lock(checked);
    CHECK_EQUAL(LIBC(pthread_mutex_unlock)(checked), 0);
    CHECK_EQUAL(pthread_rwlock_wrlock(rwlock), 0);
    CHECK_EQUAL(LIBC(pthread_rwlock_rdlock)(rwlock), EDEADLK);
    CHECK_EQUAL(pthread_rwlock_unlock(rwlock), 0);
}

/* _Fork() gives the child a new id, and runs no handler. */
TEST(glibc_knows_the_owner_after_any_kind_of_fork)
{
    static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    pid_t (*bare_fork)(void) = __extension__(pid_t(*)(void)) dlsym(RTLD_DEFAULT, "_Fork");

    if (!bare_fork)
        skip("this glibc has no _Fork()");
    take_and_check_owner(&checked, &rwlock);
    const pid_t child = bare_fork();
    take_and_check_owner(&checked, &rwlock);
    if (child == 0)
        _Exit(0);
    join_process(child);
}
