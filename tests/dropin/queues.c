/* Long queues, many locks, and handoffs that nobody comes for. */
#include "cases.h"
#include "full_speed.h"
#include "waiter.h"

#define QUEUED 32

static struct queue {
    subject_t lock;
    int turns;
    int served;
    int most_passed; /* the most turns that one wait has lasted */
} * queue;

static void *queue_again_and_again(void *unused)
{
    for (int own_turns = 1; PEEK(queue->served) < QUEUED; own_turns++) {
        const int arrived = PEEK(queue->turns);
        take(&queue->lock);
        if (queue->turns - arrived > queue->most_passed)
            queue->most_passed = queue->turns - arrived;
        CHECK(queue->turns < 400 * QUEUED);
        POST(queue->turns, queue->turns + 1);
        POST(queue->served, queue->served + (own_turns == 3));
        sleep_ns(MS(1));
        release(&queue->lock);
    }
    return unused;
}

/* The queue takes ten times as long as the longest timeout that a sleeper has on an idle lock. */
static void check_long_queue(int sharing, enum place place)
{
    pthread_t threads[QUEUED];
    pid_t processes[QUEUED];

    set("SPINPARK_RESCUE_AFTER", "1ms");
    queue = shared_memory(sizeof *queue);
    CHECK_EQUAL(SUBJECT(init)(&queue->lock, sharing), 0);
    for (int i = 0; i < QUEUED; i++) {
        if (place == IN_THREAD)
            threads[i] = start_thread(queue_again_and_again, NULL);
        else
            processes[i] = start_process(queue_again_and_again, NULL);
    }
    for (int i = 0; i < QUEUED; i++) {
        if (place == IN_THREAD)
            join_thread(threads[i]);
        else
            join_process(processes[i]);
    }
    printf("%d turns, of which one wait lasted %d\n", queue->turns, queue->most_passed);
    CHECK(queue->most_passed < 40 * QUEUED);
}

TEST(queue_of_threads_that_outlasts_the_safety_timeout_serves_them_all)
{
    check_long_queue(SUBJECT_PRIVATE, IN_THREAD);
}

TEST(queue_of_processes_that_outlasts_the_safety_timeout_serves_them_all)
{
    check_long_queue(SUBJECT_SHARED, IN_PROCESS);
}

TEST(sleeper_on_a_lock_that_never_moves_keeps_looking)
{
    set("SPINPARK_RESCUE_AFTER", "1ms");
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    struct waiter *waiter = start_waiter(lock, IN_THREAD);

    AWAIT(parks_of(waiter) > 40); /* which a timeout that kept growing would take years to reach */
    hand_over(lock, waiter);
}

TEST(sleepers_on_thousands_of_locks_are_all_woken_and_none_is_counted_as_rescued)
{
    static struct waiter *waiters[2048];

    if (SANITIZED || is_emulated())
        skip("so many threads would take too long here");
    if (sizeof(void *) < 8)
        skip("so many threads' stacks do not fit in 32 bits");
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        waiters[i] = start_waiter(new_held_lock_among_many(i), IN_THREAD);
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        release(waiters[i]->lock);
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        CHECK_EQUAL(finish_waiter(waiters[i]), 0);
    CHECK(counters().rescues <= 1); /* a timeout may fall between one release and its wake-up */
}

/* Returns a held lock whose release will keep it for a waiter that is gone. */
static subject_t *new_lock_with_a_dead_request(int sharing)
{
    subject_t *lock = new_held_lock(sharing);

    set("SPINPARK_FAIR_AFTER", "0");
    kill_process(park_waiter(lock, IN_PROCESS)->process);
    set("SPINPARK_FAIR_AFTER", NULL);
    return lock;
}

TEST(handoff_that_nobody_came_for_slows_no_other_lock)
{
    if (!can_step())
        skip("single-stepping needs x86-64 and no sanitizer");
    subject_t *others = shared_memory(1024 * sizeof *others);
    subject_t *other = new_lock(SUBJECT_PRIVATE);
    check_idle(other);
    const int instructions = cost_of_a_pair(other).instructions;

    release(new_lock_with_a_dead_request(SUBJECT_SHARED));
    for (int i = 0; i < 1024; i++) {
        CHECK_EQUAL(SUBJECT(init)(&others[i], SUBJECT_PRIVATE), 0);
        CHECK_EQUAL(cost_of_a_pair(&others[i]).instructions, instructions);
    }
}

TEST(handoff_that_nobody_came_for_has_expired_when_the_lock_is_next_wanted)
{
    if (!COUNTERS_ARE_EXACT)
        skip("this CPU's lock has no room for the time of a handoff");
    subject_t *lock = new_lock_with_a_dead_request(SUBJECT_SHARED);
    const uint64_t before = now_ns();

    release(lock);
    sleep_ns(MS(3));
    take(lock);
    if (now_ns() - before > MS(60))
        skip("the test was held up until the lock's short clock may have wrapped");
    CHECK_EQUAL(counters().parks, 0);
}

static void *unlock_and_try(void *lock)
{
    release(lock);
    CHECK_EQUAL(SUBJECT(trylock)((subject_t *)lock), 0);
    return NULL;
}

TEST(trylock_in_a_child_does_not_wait_for_the_parents_starving_thread_for_ever)
{
    static subject_t unshared;

    set("SPINPARK_FAIR_AFTER", "0");
    CHECK_EQUAL(SUBJECT(init)(&unshared, SUBJECT_PRIVATE), 0);
    take(&unshared);
    struct waiter *waiter = park_waiter(&unshared, IN_THREAD);
    join_process(start_process(unlock_and_try, (void *)&unshared));
    hand_over(&unshared, waiter);
}

TEST(holder_that_retakes_the_lock_by_trylock_lets_a_waiter_in)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    const struct sched_param parameters = {.sched_priority = 0};

    /* So that the waiter runs only while the holder sleeps, and cannot slip in by luck. */
    confine_to_one_cpu();
    (void)pthread_setschedparam(pthread_self(), SCHED_BATCH, &parameters);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    for (int turns = 0; !PEEK(waiter->finished); turns++) {
        CHECK(turns < 500);
        sleep_ns(US(250));
        release(lock);
        while (SUBJECT(trylock)(lock) != 0)
            sleep_ns(US(20));
    }
    release(lock);
    CHECK_EQUAL(finish_waiter(waiter), 0);
}
