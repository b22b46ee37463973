/* Waits that meet signals, failing system calls, cancellation and fork(). */
#include "cases.h"
#include "mutexes.h"

#define SANDBOX_PRCTL LIBC(prctl) /* so that the preload goes on */
#include "sandbox.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

/* ---- Signals and errors ---- */

static int signals;

static void count_signal(int number)
{
    (void)number;
    __atomic_add_fetch(&signals, 1, __ATOMIC_RELEASE);
}

TEST(a_waiter_flooded_with_signals_returns_only_as_the_owner)
{
    mutex_call *const ways[] = WAITING_WAYS;

    handle_signal(SIGUSR1, count_signal);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        lock(&mutex);
        struct taker *flooded = start_sleeper(&mutex, ways[i]);
        struct taker *behind = start_sleeper(&mutex, lock_as_c11);
        POST(signals, 0);
        AWAIT(pthread_kill(flooded->thread, SIGUSR1) == 0 && PEEK(signals) >= 100);
        CHECK(!PEEK(flooded->finished));
        unlock(&mutex);
        CHECK_EQUAL(finish_taker(flooded), 0);
        CHECK_EQUAL(finish_taker(behind), 0);
    }
}

static mutex_call *way_to_fail;
static int forced_error;

static int lock_with_failing_futex(pthread_mutex_t *wanted)
{
    sandbox(SYS_futex, SANDBOX_FAIL(forced_error), SANDBOX_ALLOW);
    return way_to_fail(wanted);
}

/* glibc aborts on the other errors. */
TEST(a_waiter_whose_sleeps_fail_returns_only_as_the_owner)
{
    static const int errors[] = {0, EINTR, EAGAIN};
    mutex_call *const ways[] = WAITING_WAYS;

    for (size_t i = 0; i < COUNT_OF(ways) * COUNT_OF(errors); i++) {
        way_to_fail = ways[i / COUNT_OF(errors)];
        forced_error = errors[i % COUNT_OF(errors)];
        lock(&mutex);
        struct taker *taker = start_taker(&mutex, lock_with_failing_futex, NULL);
        AWAIT(PEEK(mutex.__data.__lock) > 1);
        sleep_ns(MS(2));
        CHECK(!PEEK(taker->finished));
        unlock(&mutex);
        CHECK_EQUAL(finish_taker(taker), 0);
        unlock(&mutex);
    }
}

/* ---- Cancellation ---- */

static int waiting;
static int cleaned_up;
static bool is_open;

static void clean_up(void *unused)
{
    (void)unused;
    CHECK_EQUAL(mutex.__data.__owner, own_thread_id());
    CHECK_EQUAL(pthread_mutex_trylock(&mutex), EBUSY);
    POST(cleaned_up, 1);
    unlock(&mutex);
}

static int lock_once_open(pthread_mutex_t *wanted)
{
    lock(wanted);
    POST(waiting, waiting + 1);
    pthread_cleanup_push(clean_up, NULL);
    while (!is_open)
        CHECK_EQUAL(pthread_cond_wait(&condition, &mutex), 0);
    pthread_cleanup_pop(0);
    return 0;
}

TEST(a_cancelled_condition_wait_cleans_up_as_the_owner)
{
    struct taker *cancelled = start_taker(&mutex, lock_once_open, pthread_mutex_unlock);
    struct taker *other = start_taker(&mutex, lock_once_open, pthread_mutex_unlock);

    AWAIT(PEEK(waiting) == 2);
    lock(&mutex);
    struct taker *sleeper = start_sleeper(&mutex, pthread_mutex_lock);
    CHECK_EQUAL(pthread_cancel(cancelled->thread), 0);
    sleep_ns(MS(10));
    CHECK(!PEEK(cleaned_up));
    unlock(&mutex);
    CHECK(join_thread(cancelled->thread) == PTHREAD_CANCELED && cleaned_up);
    CHECK_EQUAL(finish_taker(sleeper), 0);

    lock(&mutex);
    is_open = true;
    CHECK_EQUAL(pthread_cond_signal(&condition), 0);
    unlock(&mutex);
    CHECK_EQUAL(finish_taker(other), 0);
    check_unused(&mutex);
}

TEST(locking_is_no_cancellation_point)
{
    mutex_call *const ways[] = WAITING_WAYS;

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        lock(&mutex);
        struct taker *taker = start_sleeper(&mutex, ways[i]);
        CHECK_EQUAL(pthread_cancel(taker->thread), 0);
        sleep_ns(MS(2));
        unlock(&mutex);
        CHECK_EQUAL(finish_taker(taker), 0);
    }
}

static int lock_cancellably(pthread_mutex_t *wanted)
{
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): programs do */
    CHECK_EQUAL(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL), 0);
    return pthread_mutex_lock(wanted);
}

TEST(a_sleeper_can_be_cancelled_asynchronously)
{
    lock(&mutex);
    struct taker *cancelled = start_sleeper(&mutex, lock_cancellably);
    struct taker *behind = start_sleeper(&mutex, lock_as_c11);
    CHECK_EQUAL(pthread_cancel(cancelled->thread), 0);
    CHECK(join_thread(cancelled->thread) == PTHREAD_CANCELED);
    unlock(&mutex);
    CHECK_EQUAL(finish_taker(behind), 0);
}

/* ---- fork() ---- */

static void use_without_system_calls(void)
{
    sandbox(SYS_exit_group, SANDBOX_ALLOW, SANDBOX_KILL);
    for (int i = 0; i < 1000; i++) {
        lock(&mutex);
        unlock(&mutex);
    }
}

static void *carry_on_in_child(void *initialises)
{
    CHECK_EQUAL(initialises ? pthread_mutex_init(&mutex, NULL) : pthread_mutex_unlock(&mutex), 0);
    lock(&mutex);
    CHECK_EQUAL(mutex.__data.__owner, own_thread_id());
    struct taker *sleeper = start_sleeper(&mutex, pthread_mutex_lock);
    unlock(&mutex);
    CHECK_EQUAL(finish_taker(sleeper), 0);
    use_without_system_calls();
    return NULL;
}

TEST(a_mutex_held_across_fork_works_at_full_speed_in_the_child)
{
    struct taker *sleepers[3];

    if (is_emulated())
        skip("an emulated child cannot start a thread");
    lock(&mutex);
    join_process(start_process(carry_on_in_child, NULL));
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        sleepers[i] = start_sleeper(&mutex, pthread_mutex_lock);

    /* A signal makes a starving waiter look again, and ask for a handoff that no child can make. */
    handle_signal(SIGUSR1, count_signal);
    AWAIT(pthread_kill(sleepers[0]->thread, SIGUSR1) == 0 && PEEK(signals) >= 30);
    join_process(start_process(carry_on_in_child, NULL));
    join_process(start_process(carry_on_in_child, &mutex));
    unlock(&mutex);
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        CHECK_EQUAL(finish_taker(sleepers[i]), 0);
}
