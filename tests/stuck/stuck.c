/* Stuck locks: who is told, how often and what. Built once linked and once for the preload. */
#include "cases.h"
#include "waiter.h"

#include <sys/resource.h>
#include <sys/syscall.h>

#define STUCK_AFTER MS(10)
#define WAITERS     8

static int announcements;
static spinpark_stuck_t latest;
static pthread_mutex_t latest_guard = PTHREAD_MUTEX_INITIALIZER;

static void record(const spinpark_stuck_t *stuck)
{
    pthread_mutex_lock(&latest_guard);
    latest = *stuck;
    POST(announcements, announcements + 1);
    pthread_mutex_unlock(&latest_guard);
    errno = EIO;
}

/* With the rescue off, only the stuck timer can wake a waiter to look. */
static void watch_with(spinpark_stuck_handler_t handler)
{
    turn_rescue_off();
    set("STUCK_AFTER", "10ms");
    CHECK(SPINPARK(on_stuck)(handler) == NULL);
}

static spinpark_stuck_t await_announcement(int count)
{
    AWAIT(PEEK(announcements) >= count);
    sleep_ns(4 * STUCK_AFTER);
    CHECK_EQUAL(PEEK(announcements), count);
    return latest;
}

static uint64_t thread_id(void)
{
    return (uint64_t)syscall(SYS_gettid);
}

static void *lock_and_end(void *lock)
{
    take(lock);
    return (void *)(uintptr_t)thread_id();
}

/* ---- The handler ---- */

TEST(many_waiters_get_one_announcement_and_the_lock_is_not_stolen)
{
    struct waiter *waiters[WAITERS];

    watch_with(record);
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    for (size_t i = 0; i < WAITERS; i++)
        waiters[i] = start_waiter(lock, IN_THREAD);

    const spinpark_stuck_t stuck = await_announcement(1);
    CHECK_EQUAL(stuck.size, sizeof stuck);
    CHECK(stuck.lock == lock && stuck.call_site && stuck.waited >= STUCK_AFTER);
    CHECK(stuck.waiter != 0 && stuck.waiter != thread_id());
    CHECK_EQUAL(stuck.holder, thread_id());
    CHECK_EQUAL(stuck.holder_state, SPINPARK_HOLDER_ALIVE);

    for (size_t i = 0; i < WAITERS; i++)
        CHECK(!PEEK(waiters[i]->finished));
    release(lock);
    for (size_t i = 0; i < WAITERS; i++)
        CHECK_EQUAL(finish_waiter(waiters[i]), 0);
    CHECK(SPINPARK(on_stuck)(NULL) == record);
}

TEST(each_episode_is_announced_however_waiters_wait)
{
    static const char *const ways[] = {"kernel", "sleep", "never"};

    watch_with(record);
    subject_t *lock = new_lock(SUBJECT_PRIVATE);
    for (int i = 0; i < 3; i++) {
        set("PARK", ways[i]);
        take(lock);
        struct waiter *waiter = start_waiter(lock, IN_THREAD);
        await_announcement(i + 1);
        hand_over(lock, waiter);
    }
}

static int lock_and_overstay(subject_t *lock)
{
    take(lock);
    AWAIT(PEEK(announcements) >= 2);
    return 0;
}

TEST(a_lock_that_sticks_again_under_the_same_waiters_is_announced_again)
{
    watch_with(record);
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    struct waiter *first = start_waiter_with(lock_and_overstay, lock, IN_THREAD);
    struct waiter *second = start_waiter_with(lock_and_overstay, lock, IN_THREAD);

    await_announcement(1);
    hand_over(lock, first);
    CHECK_EQUAL(finish_waiter(second), 0);
    CHECK(latest.holder != thread_id());
}

TEST(each_stuck_lock_is_announced)
{
    watch_with(record);
    subject_t *locks = shared_memory(32 * sizeof *locks);
    for (int i = 0; i < 32; i++) {
        CHECK_EQUAL(SUBJECT(init)(&locks[i], SUBJECT_PRIVATE), 0);
        take(&locks[i]);
        start_waiter(&locks[i], IN_THREAD);
        start_waiter(&locks[i], IN_THREAD);
    }
    await_announcement(32);
    _Exit(0);
}

TEST(nothing_is_announced_by_default_or_too_soon)
{
    SPINPARK(on_stuck)(record);
    for (int i = 0; i < 2; i++) {
        subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
        struct waiter *waiter = park_waiter(lock, IN_THREAD);
        await_announcement(0);
        hand_over(lock, waiter);
        set("STUCK_AFTER", "1h");
    }
}

TEST(the_holder_is_remembered_while_other_locks_are_busy)
{
    watch_with(record);
    subject_t *lock = new_lock(SUBJECT_PRIVATE);
    subject_t *others = shared_memory(10000 * sizeof *others);

    CHECK_EQUAL(SUBJECT(trylock)(lock), 0);
    for (subject_t *other = others; other < others + 10000; other++) {
        CHECK_EQUAL(SUBJECT(init)(other, SUBJECT_PRIVATE), 0);
        take(other);
        release(other);
    }
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    CHECK_EQUAL(await_announcement(1).holder, thread_id());
    hand_over(lock, waiter);
}

static void check_holder_is_unknown(subject_t *lock, int announcement)
{
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    const spinpark_stuck_t stuck = await_announcement(announcement);
    CHECK_EQUAL(stuck.holder, 0);
    CHECK_EQUAL(stuck.holder_state, SPINPARK_HOLDER_UNKNOWN);
    hand_over(lock, waiter);
}

TEST(an_earlier_holder_is_never_blamed)
{
    watch_with(record);
    subject_t *lock = new_held_lock(SUBJECT_SHARED);
    release(lock);
    join_process(start_process(lock_and_end, (void *)lock));
    check_holder_is_unknown(lock, 1);

    take(lock);
    set("STUCK_AFTER", "never");
    release(lock);
    join_thread(start_thread(lock_and_end, (void *)lock));
    set("STUCK_AFTER", "10ms");
    check_holder_is_unknown(lock, 2);
}

TEST(a_child_does_not_call_its_parent_dead)
{
    watch_with(record);
    subject_t *lock = new_held_lock(SUBJECT_SHARED);
    const pid_t child = fork_checked();
    if (child == 0) {
        check_holder_is_unknown(lock, 1);
        _Exit(0);
    }
    join_process(child);
}

#ifndef SUBJECT_PRELOADED
static void wait_in_vain(subject_t *lock)
{
    CHECK_EQUAL(spinpark_lock_for(lock, 3 * STUCK_AFTER), ETIMEDOUT);
}
#endif

TEST(a_waiter_that_gives_up_does_not_end_the_episode)
{
#ifdef SUBJECT_PRELOADED
    skip("pthread spinlocks have no timed wait");
#else
    watch_with(record);
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    while (!announcements)
        wait_in_vain(lock);
    wait_in_vain(lock);
    CHECK_EQUAL(announcements, 1);
#endif
}

static int lock_with_cancel_pending(subject_t *lock)
{
    int state;
    CHECK_EQUAL(pthread_cancel(pthread_self()), 0);
    const int result = SUBJECT(lock)(lock);
    CHECK_EQUAL(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state), 0);
    CHECK_EQUAL(state, PTHREAD_CANCEL_ENABLE);
    return result;
}

static void record_after_cancellation_point(const spinpark_stuck_t *stuck)
{
    pthread_testcancel();
    record(stuck);
}

TEST(the_handler_is_not_a_cancellation_point)
{
    watch_with(record_after_cancellation_point);
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    struct waiter *waiter = start_waiter_with(lock_with_cancel_pending, lock, IN_THREAD);
    await_announcement(1);
    hand_over(lock, waiter);
}

static void *hold_through_a_stop(void *lock)
{
    watch_with(record);
    set("STUCK_AFTER", "1s");
    take(lock);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    CHECK_EQUAL(raise(SIGSTOP), 0);
    const uint64_t resumed_at = now_ns();
    AWAIT(PEEK(announcements));
    CHECK(now_ns() - resumed_at > MS(100));
    hand_over(lock, waiter);
    return NULL;
}

TEST(time_during_which_the_process_was_stopped_does_not_count)
{
    int status = 0;

    if (is_emulated())
        skip("the child would start a thread");
    const pid_t child = start_process(hold_through_a_stop, (void *)new_lock(SUBJECT_PRIVATE));
    CHECK_EQUAL(waitpid(child, &status, WUNTRACED), child);
    sleep_ns(MS(1100));
    CHECK_EQUAL(kill(child, SIGCONT), 0);
    join_process(child);
}

/* ---- The message ---- */

/* Runs the scene in a child, which must abort. Returns the one line that it printed. */
static const char *last_words(void *(*scene)(void *), spinpark_stuck_handler_t handler)
{
    static char line[2048];
    const int file = shared_file(0);
    const pid_t child = fork_checked();

    if (child == 0) {
        CHECK_EQUAL(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}), 0);
        CHECK(dup2(file, STDERR_FILENO) >= 0);
        watch_with(handler);
        set("STUCK_ACTION", "abort");
        scene((void *)new_lock(SUBJECT_PRIVATE));
        _Exit(0);
    }
    const int status = await_exit(child);
    CHECK(pread(file, line, sizeof line - 1, 0) > 0);
    fputs(line, stderr);
    CHECK_EQUAL(status, 128 + SIGABRT);
    CHECK(strncmp(line, "spinpark: lock 0x", 17) == 0 && strstr(line, " has waited "));
    CHECK(strstr(line, "`spinpark why "));
    return line;
}

static void *lock_twice(void *lock)
{
    take(lock);
    lock_with_cancel_pending(lock);
    return NULL;
}

static void *outlive_holder(void *lock)
{
    const long holder = (long)(uintptr_t)join_thread(start_thread(lock_and_end, lock));
    AWAIT(syscall(SYS_tgkill, getpid(), holder, 0) != 0);
    return lock_and_end(lock);
}

static void *use_held_bytes(void *lock)
{
    take(lock);
    subject_t copy = *(subject_t *)lock;
    return lock_and_end((void *)&copy);
}

TEST(the_message_says_locked_twice)
{
    CHECK(strstr(last_words(lock_twice, NULL), "itself (is it locked twice?)"));
}

TEST(the_message_says_that_the_holder_died)
{
    CHECK(strstr(last_words(outlive_holder, NULL), "died without unlocking"));
}

TEST(the_message_hints_at_a_missing_init)
{
    CHECK(strstr(last_words(use_held_bytes, NULL), "never initialised"));
}

TEST(abort_follows_a_handler_that_returns)
{
    last_words(lock_twice, record);
}
