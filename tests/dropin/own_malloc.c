/* A malloc under a spinlock: it runs before constructors, and inside whatever allocates. */
#include "own_malloc.h"

#include "cases.h"
#include "program.h"
#include "waiter.h"

#include <malloc.h>

#define HEADER 16

__thread int allocation_is_forbidden;

static subject_t heap_lock;
static char heap[64 << 20] __attribute__((aligned(HEADER)));
static size_t heap_used;

/* Never reuses memory, so every block is zeroed. Its size lies just before it. */
static void *allocate(size_t size)
{
    CHECK(!allocation_is_forbidden);
    allocation_is_forbidden = 1;
    static bool ready; /* the first call comes before there is a second thread */
    if (!ready)
        CHECK_EQUAL(SUBJECT(init)(&heap_lock, SUBJECT_PRIVATE), 0);
    ready = true;

    take(&heap_lock);
    char *block = heap + heap_used + HEADER;
    heap_used += HEADER + (size + HEADER - 1) / HEADER * HEADER;
    CHECK(heap_used <= sizeof heap);
    release(&heap_lock);

    allocation_is_forbidden = 0;
    memcpy(block - HEADER, &size, sizeof size);
    return block;
}

void *malloc(size_t size)
{
    return allocate(size);
}

void *calloc(size_t count, size_t size)
{
    return allocate(count * size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = 0;
    if (!old)
        return allocate(size);
    memcpy(&old_size, (char *)old - HEADER, sizeof old_size);
    return memcpy(allocate(size), old, old_size < size ? old_size : size);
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
