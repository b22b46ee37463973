/*
 * A plain pthread program whose malloc takes a spinlock. Each thread has its first wait while it
 * holds that lock, and the program exits holding it, so any allocation by the report would hang.
 */
#include "locking_malloc.h"
#include "tasks.h"
#include "timing.h"

static pthread_spinlock_t heap_lock;
static pthread_spinlock_t inner_lock;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int arrived;

static void init_locks(void)
{
    CHECK_EQUAL(pthread_spin_init(&heap_lock, PTHREAD_PROCESS_PRIVATE), 0);
    CHECK_EQUAL(pthread_spin_init(&inner_lock, PTHREAD_PROCESS_PRIVATE), 0);
}

static void lock_heap(void)
{
    CHECK_EQUAL(pthread_once(&once, init_locks), 0);
    CHECK_EQUAL(pthread_spin_lock(&heap_lock), 0);
}

static void unlock_heap(void)
{
    CHECK_EQUAL(pthread_spin_unlock(&heap_lock), 0);
}

void free(void *block)
{
    if (block) {
        lock_heap();
        unlock_heap();
    }
}

static void *wait_inside_malloc(void *unused)
{
    lock_heap();
    POST(arrived, 1);
    CHECK_EQUAL(pthread_spin_lock(&inner_lock), 0);
    CHECK_EQUAL(pthread_spin_unlock(&inner_lock), 0);
    unlock_heap();
    return unused;
}

static void *make_threads_wait(void *unused)
{
    for (int i = 0; i < 10; i++) {
        POST(arrived, 0);
        CHECK_EQUAL(pthread_spin_lock(&inner_lock), 0);
        const pthread_t thread = start_thread(wait_inside_malloc, NULL);
        AWAIT(PEEK(arrived));
        sleep_ns(MS(2));
        CHECK_EQUAL(pthread_spin_unlock(&inner_lock), 0);
        join_thread(thread);
    }
    return unused;
}

int main(void)
{
    CHECK_EQUAL(pthread_once(&once, init_locks), 0);
    CHECK_EQUAL(pthread_atfork(lock_heap, unlock_heap, unlock_heap), 0);
    make_threads_wait(NULL);
    join_process(start_process(make_threads_wait, NULL));
    lock_heap();
    return 0;
}
