/* A program that knows nothing of spinpark. Its arguments are steps, from the table at the end. */
#include "mutexes.h"
#include "sandbox.h"

#define THREADS 3
#define TURNS   200

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t checked_mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t all_arrived = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t the_spinlock;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static volatile int count;
static int arrived;

/* ---- Exactly one wait ---- */

__attribute__((noinline)) static int victim(pthread_mutex_t *mutex)
{
    lock(mutex);
    return 0;
}

__attribute__((noinline)) static void hog(pthread_mutex_t *mutex, mutex_call *take)
{
    lock(mutex);
    struct taker *taker = start_sleeper(mutex, take);
    AWAIT(PEEK(mutex->__data.__lock) > 1);
    sleep_ns(MS(20));
    unlock(mutex);
    CHECK_EQUAL(finish_taker(taker), 0);
}

static void wait_once(void)
{
    hog(&the_mutex, victim);
}

static void *lock_and_unlock(void *mutex)
{
    lock(mutex);
    unlock(mutex);
    return NULL;
}

/* For a mutex that does not keep glibc's books. */
static void wait_unchecked(void)
{
    lock(&the_mutex);
    const pthread_t thread = start_thread(lock_and_unlock, &the_mutex);
    AWAIT(PEEK(the_mutex.__data.__lock) > 1);
    unlock(&the_mutex);
    join_thread(thread);
}

static void wait_by_wall_clock(void)
{
    hog(&the_mutex, lock_by_wall_clock);
}

static void wait_for_checked_mutex(void)
{
    hog(&checked_mutex, victim);
}

static int wait_for_spinlock(pthread_mutex_t *mutex)
{
    CHECK(pthread_spin_lock(&the_spinlock) == 0 && pthread_spin_unlock(&the_spinlock) == 0);
    return pthread_mutex_lock(mutex);
}

/* Only a replaced spinlock's waiter sleeps. */
static void sleep_on_spinlock(void)
{
    CHECK(pthread_spin_init(&the_spinlock, 0) == 0 && pthread_spin_lock(&the_spinlock) == 0);
    struct taker *taker = start_sleeper(&the_mutex, wait_for_spinlock);
    CHECK_EQUAL(pthread_spin_unlock(&the_spinlock), 0);
    CHECK_EQUAL(finish_taker(taker), 0);
}

static int write_then_lock(pthread_mutex_t *mutex)
{
    CHECK(pthread_rwlock_wrlock(&the_rwlock) == 0 && pthread_rwlock_unlock(&the_rwlock) == 0);
    return pthread_mutex_lock(mutex);
}

static void wait_for_reader(void)
{
    CHECK_EQUAL(pthread_rwlock_rdlock(&the_rwlock), 0);
    struct taker *taker = start_sleeper(&the_mutex, write_then_lock);
    sleep_ns(MS(20));
    CHECK_EQUAL(pthread_rwlock_unlock(&the_rwlock), 0);
    CHECK_EQUAL(finish_taker(taker), 0);
}

static int lock_then_wait(pthread_mutex_t *mutex)
{
    lock(mutex);
    return pthread_cond_wait(&all_arrived, mutex);
}

static void wait_for_signal(void)
{
    struct taker *taker = start_sleeper(&the_mutex, lock_then_wait);
    AWAIT(PEEK(the_mutex.__data.__nusers) && !PEEK(the_mutex.__data.__lock));
    CHECK_EQUAL(pthread_cond_signal(&all_arrived), 0);
    CHECK_EQUAL(finish_taker(taker), 0);
}

/* ---- Many waits ---- */

static void *take_turns(void *races)
{
    lock(&the_mutex);
    arrived++;
    CHECK_EQUAL(pthread_cond_broadcast(&all_arrived), 0);
    while (arrived % THREADS)
        CHECK_EQUAL(pthread_cond_wait(&all_arrived, &the_mutex), 0);
    unlock(&the_mutex);

    for (int turn = 0; turn < TURNS; turn++) {
        void *volatile block = malloc((size_t)1 << turn % 20);
        lock(&the_mutex);
        count++;
        if (turn % 16 == 0)
            (void)sched_yield();
        unlock(&the_mutex);
        free(block);
    }
    if (races)
        count++;
    return NULL;
}

static void run_threads(void *races)
{
    pthread_t threads[THREADS];

    count = 0;
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(take_turns, races);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK(races || count == THREADS * TURNS);
}

static void contend(void)
{
    run_threads(NULL);
}

static void race(void)
{
    run_threads(&the_mutex);
}

/* ---- Other steps ---- */

static void go_on_in_child(void)
{
    const pid_t child = fork_checked();
    if (child)
        _Exit(await_exit(child));
}

__attribute__((noinline)) static void leak(void)
{
    lock(&the_mutex);
}

static void lock_twice(void)
{
    leak();
    (void)victim(&the_mutex);
}

static void time_out(void)
{
    const struct timespec deadline = time_in(CLOCK_REALTIME, MS(5));

    lock(&the_mutex);
    CHECK_EQUAL(pthread_mutex_timedlock(&the_mutex, &deadline), ETIMEDOUT);
    unlock(&the_mutex);
}

static void upgrade(void)
{
    CHECK_EQUAL(pthread_rwlock_rdlock(&the_rwlock), 0);
    (void)write_then_lock(&the_mutex);
}

static void wait_for_ended_thread(void)
{
    CHECK_EQUAL(finish_taker(start_taker(&checked_mutex, victim, NULL)), 0);
    (void)victim(&checked_mutex);
}

static void time_out_much_later(void)
{
    leak();
    (void)lock_by_wall_clock(&the_mutex);
}

static void lock_shared_twice(void)
{
    pthread_mutex_t *shared = mutex_with(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);

    lock(shared);
    (void)victim(shared);
}

static void *hold_for_ever(void *mutex)
{
    lock(mutex);
    for (;;)
        (void)pause();
    return NULL;
}

static void wait_for_other_process(void)
{
    pthread_mutex_t *shared = mutex_with(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);

    (void)start_process(hold_for_ever, shared);
    AWAIT(PEEK(shared->__data.__lock));
    (void)victim(shared);
}

/* The first sleeper leaves, so the one that is stuck had queued behind it. */
static void signal_and_keep_mutex(void)
{
    struct taker *first = start_sleeper(&the_mutex, lock_then_wait);

    AWAIT(PEEK(the_mutex.__data.__nusers) == 1 && !PEEK(the_mutex.__data.__lock));
    await_sleep(first->id);
    (void)start_taker(&the_mutex, lock_then_wait, NULL);
    AWAIT(PEEK(the_mutex.__data.__nusers) == 2 && !PEEK(the_mutex.__data.__lock));
    CHECK_EQUAL(pthread_cancel(first->thread), 0); /* it ends as the mutex's holder */
    join_thread(first->thread);
    CHECK_EQUAL(pthread_cond_signal(&all_arrived), 0);
    sleep_ns(PATIENCE);
}

static void forbid_files(void)
{
    static const long calls[] = {SYS_openat, SYS_getcwd, SYS_tgkill};
    sandbox_calls(calls, COUNT_OF(calls), SANDBOX_KILL, SANDBOX_ALLOW);
}

static void print_libcs_functions(void)
{
    printf("%s\n", file_defining(symbol_in(libc_handle(), "pthread_cond_signal")));
    printf("%s\n", file_defining(symbol_in(libc_handle(), "pthread_rwlock_wrlock")));
}

static const struct step {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"wait", wait_once},
    {"wait-unchecked", wait_unchecked},
    {"wait-by-wall-clock", wait_by_wall_clock},
    {"wait-for-checked-mutex", wait_for_checked_mutex},
    {"sleep-on-spinlock", sleep_on_spinlock},
    {"wait-for-reader", wait_for_reader},
    {"wait-for-signal", wait_for_signal},
    {"contend", contend},
    {"race", race},
    {"fork", go_on_in_child},
    {"lock-twice", lock_twice},
    {"upgrade", upgrade},
    {"wait-for-ended-thread", wait_for_ended_thread},
    {"time-out-much-later", time_out_much_later},
    {"lock-shared-twice", lock_shared_twice},
    {"wait-for-other-process", wait_for_other_process},
    {"signal-and-keep-mutex", signal_and_keep_mutex},
    {"forbid-files", forbid_files},
    {"print-libcs-functions", print_libcs_functions},
    {"time-out", time_out},
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const struct step *step = steps;
        while (strcmp(step->name, argv[i]) != 0)
            CHECK(++step < steps + COUNT_OF(steps));
        step->run();
    }
    return 0;
}
