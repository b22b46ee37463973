/* What libc's locks promise. These cases run plain and recorded, and must pass both ways. */
#include "cases.h"
#include "tasks.h"
#include "timing.h"

#include <spawn.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static const struct timespec long_ago = {0, 0};
static const struct timespec no_time = {0, -1};

static void make_mutex(int type, int robustness)
{
    pthread_mutexattr_t attributes;

    CHECK_EQUAL(pthread_mutexattr_init(&attributes), 0);
    CHECK_EQUAL(pthread_mutexattr_settype(&attributes, type), 0);
    CHECK_EQUAL(pthread_mutexattr_setrobust(&attributes, robustness), 0);
    CHECK_EQUAL(pthread_mutex_init(&mutex, &attributes), 0);
}

static pthread_spinlock_t spinlock;
static volatile long counted[3]; /* under each kind of lock */

static void *count_under_locks(void *unused)
{
    for (int i = 0; i < 100000; i++) {
        errno = EDOM;
        CHECK_EQUAL(pthread_mutex_lock(&mutex), 0);
        counted[0]++;
        CHECK_EQUAL(pthread_mutex_unlock(&mutex), 0);
        CHECK_EQUAL(pthread_spin_lock(&spinlock), 0);
        counted[1]++;
        CHECK_EQUAL(pthread_spin_unlock(&spinlock), 0);

        CHECK_EQUAL(i % 8 ? pthread_rwlock_rdlock(&rwlock) : pthread_rwlock_wrlock(&rwlock), 0);
        CHECK(counted[2] % 2 == 0);
        for (int half = 0; i % 8 == 0 && half < 2; half++)
            counted[2]++;
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
        CHECK_EQUAL(errno, EDOM);
    }
    return unused;
}

TEST(locks_exclude_and_keep_errno)
{
    pthread_t threads[4];

    CHECK_EQUAL(pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE), 0);
    count_under_locks(NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(count_under_locks, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK(counted[0] == 500000 && counted[1] == 500000 && counted[2] == 125000);
    CHECK_EQUAL(pthread_mutex_destroy(&mutex), 0);
}

TEST(a_held_mutex_is_busy)
{
    for (int i = 0; i < 3; i++) {
        CHECK_EQUAL(pthread_mutex_lock(&mutex), 0);
        CHECK_EQUAL(pthread_mutex_trylock(&mutex), EBUSY);
        CHECK_EQUAL(pthread_mutex_timedlock(&mutex, &long_ago), ETIMEDOUT);
        CHECK_EQUAL(pthread_mutex_timedlock(&mutex, &no_time), EINVAL);
#ifdef __GLIBC__
        CHECK_EQUAL(pthread_mutex_destroy(&mutex), EBUSY);
        CHECK_EQUAL(mutex.__data.__owner, getpid()); /* which debuggers show */
#endif
        CHECK_EQUAL(pthread_mutex_unlock(&mutex), 0);
    }
}

TEST(recursive_and_checking_mutexes_know_their_owner)
{
    make_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_timedlock(&mutex, &long_ago) == 0);
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(pthread_mutex_unlock(&mutex), i < 2 ? 0 : EPERM);

    make_mutex(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(pthread_mutex_lock(&mutex), i == 0 ? 0 : EDEADLK);
}

static void *die_holding(void *unused)
{
    CHECK_EQUAL(pthread_mutex_lock(&mutex), 0);
    return unused;
}

TEST(a_robust_mutex_stays_unrecoverable)
{
    make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    join_thread(start_thread(die_holding, NULL));
    CHECK_EQUAL(pthread_mutex_lock(&mutex), EOWNERDEAD);
    CHECK_EQUAL(pthread_mutex_unlock(&mutex), 0);
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(pthread_mutex_lock(&mutex), ENOTRECOVERABLE);
}

TEST(reader_writer_locks_keep_their_errors)
{
#ifdef __GLIBC__
    CHECK_EQUAL(pthread_rwlock_timedwrlock(&rwlock, &no_time), EINVAL);
#endif
    CHECK(pthread_rwlock_rdlock(&rwlock) == 0 && pthread_rwlock_tryrdlock(&rwlock) == 0);
    CHECK_EQUAL(pthread_rwlock_trywrlock(&rwlock), EBUSY);
    CHECK_EQUAL(pthread_rwlock_timedwrlock(&rwlock, &long_ago), ETIMEDOUT);
}

static void release_mutex(void *unused)
{
    (void)unused;
    CHECK_EQUAL(pthread_mutex_unlock(&mutex), 0);
}

static void *wait_for_ever(void *unused)
{
    CHECK_EQUAL(pthread_mutex_lock(&mutex), 0);
    pthread_cleanup_push(release_mutex, NULL);
    while (!counted[0])
        CHECK_EQUAL(pthread_cond_wait(&condition, &mutex), 0);
    pthread_cleanup_pop(1);
    return unused;
}

TEST(a_condition_wait_can_be_cancelled)
{
    const pthread_t thread = start_thread(wait_for_ever, NULL);

    CHECK_EQUAL(pthread_cancel(thread), 0);
    CHECK(join_thread(thread) == PTHREAD_CANCELED);
    CHECK_EQUAL(pthread_mutex_trylock(&mutex), 0);
}

static void *execute(void *form)
{
    char *const environment[] = {"STATUS=4", NULL};

    CHECK(execl("/missing", "missing", (char *)NULL) == -1 && errno == ENOENT);
    if (!form)
        (void)execlp("sh", "sh", "-c", "exit $0", "3", (char *)NULL);
    (void)execle("/bin/sh", "sh", "-c", "exit $STATUS", (char *)NULL, environment);
    return NULL;
}

TEST(programs_start_with_their_arguments_and_environment)
{
    char *const arguments[] = {"sh", "-c", "exit 5", NULL};
    pid_t child = 0;

    CHECK_EQUAL(await_exit(start_process(execute, NULL)), 3);
    CHECK_EQUAL(await_exit(start_process(execute, &child)), 4);
    CHECK_EQUAL(posix_spawn(&child, "/missing", NULL, NULL, arguments, environ), ENOENT);
    CHECK_EQUAL(posix_spawnp(&child, "sh", NULL, NULL, arguments, environ), 0);
    CHECK_EQUAL(await_exit(child), 5);
}
