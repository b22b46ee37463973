/* A malloc under a spinlock: it runs before constructors, and inside whatever allocates. */
#include "own_malloc.h"

#include "cases.h"
#include "locking_malloc.h"
#include "program.h"
#include "waiter.h"

__thread int allocation_is_forbidden;

static subject_t heap_lock;

static void lock_heap(void)
{
    CHECK(!allocation_is_forbidden);
    allocation_is_forbidden = 1;
    static bool ready; /* the first call comes before there is a second thread */
    if (!ready)
        CHECK_EQUAL(SUBJECT(init)(&heap_lock, SUBJECT_PRIVATE), 0);
    ready = true;

    take(&heap_lock);
}

static void unlock_heap(void)
{
    release(&heap_lock);
    allocation_is_forbidden = 0;
}

void free(void *block)
{
    (void)block;
}

static int go;

static void *allocate_many(void *unused)
{
    AWAIT(PEEK(go));
    for (int i = 0; i < 20000; i++) {
        volatile char *block = allocate(1);
        CHECK_EQUAL((*block)++, 0);
    }
    return unused;
}

TEST(malloc_may_wait_on_a_lock_even_one_reported_stuck)
{
    pthread_t threads[4];

    CHECK_EQUAL(setenv("SPINPARK_VERBOSE", "on", 1), 0);
    if (!is_restarted())
        restart(__func__);
    set("SPINPARK_STUCK_AFTER", "2ms");
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(allocate_many, NULL);

    capture_stderr();
    take(&heap_lock);
    POST(go, 1);
    AWAIT(stderr_contains("stuck"));
    release(&heap_lock);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    end_capture();
    CHECK(counters().parks > 0);
}
