/* A fork that finds one of PA-RISC's inner spinlocks held. Real forks seldom do, so these tests
 * clear its word, as the thread that held it would have. */
#include "cases.h"
#include "visitor.h"

struct guarded {
    spinpark_cond_t cond;
    spinpark_rwlock_t rwlock;
};

enum {
    GUARDS = 3,
    GUARD_WORDS = 4,
    THREADS = 4
};

static uint32_t *word_of_guard(struct guarded *objects, int which)
{
    if (!HAS_INNER_SPINLOCK)
        skip("only PA-RISC has inner spinlocks");

    uint32_t *const ends[GUARDS] = {(uint32_t *)&objects->cond + GUARD_WORDS,
                                    (uint32_t *)(&objects->cond + 1) - 1,
                                    (uint32_t *)(&objects->rwlock + 1) - 1};
    return (uint32_t *)((uintptr_t)(ends[which] - 1) / 16 * 16);
}

static void *use_both(void *argument)
{
    struct guarded *objects = argument;
    spinpark_t mutex = SPINPARK_INIT;

    CHECK_EQUAL(spinpark_lock(&mutex), 0);
    for (int turn = 0; turn < 20; turn++) {
        CHECK_EQUAL(spinpark_cond_wait_for(&objects->cond, &mutex, 0), ETIMEDOUT);
        leave_as(READER, enter_as(READER, &objects->rwlock));
    }
    CHECK_EQUAL(spinpark_unlock(&mutex), 0);
    return NULL;
}

static void *use_in_threads(void *argument)
{
    struct guarded *objects = argument;
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(use_both, objects);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK_EQUAL(spinpark_cond_destroy(&objects->cond), 0);
    check_rwlock_idle(&objects->rwlock);
    return NULL;
}

static void initialise(struct guarded *objects, unsigned sharing)
{
    CHECK_EQUAL(spinpark_cond_init(&objects->cond, sharing), 0);
    CHECK_EQUAL(spinpark_rwlock_init(&objects->rwlock, sharing), 0);
}

TEST(child_takes_over_an_inner_spinlock_that_the_parent_held)
{
    for (int trial = 0; trial < 2 * GUARDS; trial++) {
        struct guarded objects = {SPINPARK_COND_INIT, SPINPARK_RWLOCK_INIT};
        uint32_t *word = word_of_guard(&objects, trial / 2);

        if (trial % 2)
            initialise(&objects, 0);
        (void)use_both(&objects);
        *word = 0;
        join_process(start_process(use_in_threads, &objects));
    }
}

/* Threads that race to take one over can all lose, which leaves the child's id in its last word. */
static void *use_after_a_tie(void *argument)
{
    struct guarded *objects = argument;
    uint32_t *words = (uint32_t *)&objects->cond;

    words[(word_of_guard(objects, 0) - words + 3) % GUARD_WORDS] = 2 + (uint32_t)getpid();
    return use_in_threads(objects);
}

TEST(child_takes_over_an_inner_spinlock_even_if_its_threads_tie)
{
    struct guarded objects = {SPINPARK_COND_INIT, SPINPARK_RWLOCK_INIT};

    *word_of_guard(&objects, 0) = 0;
    join_process(start_process(use_after_a_tie, &objects));
}

TEST(child_waits_for_the_inner_spinlock_of_a_shared_object)
{
    struct guarded *objects = shared_memory(sizeof *objects);

    for (int which = 0; which < GUARDS; which++) {
        uint32_t *word = word_of_guard(objects, which);

        initialise(objects, SPINPARK_SHARED);
        (void)use_both(objects);
        *word = 0;
        const pid_t child = start_process(use_both, objects);
        sleep_ns(MS(100));
        CHECK_EQUAL(waitpid(child, NULL, WNOHANG), 0);
        POST(*word, 1);
        join_process(child);
    }
}
