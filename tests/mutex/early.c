/* Mutexes in an allocator and in the loader, from before any constructor. */
#include "cases.h"
#include "locking_malloc.h"
#include "mutexes.h"

#include <gnu/lib-names.h>

static pthread_mutex_t checked_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static bool heap_has_locks;

static void lock_heap(void)
{
    if (heap_has_locks) {
        lock(&heap_lock);
        lock(&checked_lock);
    }
}

static void unlock_heap(void)
{
    if (heap_has_locks) {
        unlock(&checked_lock);
        unlock(&heap_lock);
    }
}

void free(void *block)
{
    (void)block;
    lock_heap();
    unlock_heap();
}

/* ---- Before constructors ---- */

static pthread_mutex_t held_early = PTHREAD_MUTEX_INITIALIZER;
static struct taker *early_sleeper;

static pthread_rwlock_t read_early = PTHREAD_RWLOCK_INITIALIZER;
static pthread_t early_writer;

static void *write_once(void *unused)
{
    CHECK(pthread_rwlock_wrlock(&read_early) == 0 && pthread_rwlock_unlock(&read_early) == 0);
    return unused;
}

/* The process's first lock is in free(), which the next call of dlsym() will call again. */
static void before_constructors(void)
{
    CHECK(!dlsym(RTLD_DEFAULT, "no such symbol")); /* this allocates its message */
    heap_has_locks = true;
    CHECK(dlsym(RTLD_DEFAULT, "main"));

    CHECK_EQUAL(lock_by_wall_clock(&held_early), 0);
    early_sleeper = start_taker(&held_early, pthread_mutex_lock, pthread_mutex_unlock);
    AWAIT(PEEK(held_early.__data.__lock) > 1);

    CHECK_EQUAL(pthread_rwlock_rdlock(&read_early), 0);
    early_writer = start_thread(write_once, NULL);
    AWAIT(PEEK(read_early.__data.__readers) & 2); /* a writer waits */
}

__attribute__((section(".preinit_array"),
               used)) static void (*const early)(void) = before_constructors;

TEST(a_wait_that_began_before_constructors_ends_after_them)
{
    CHECK(!PEEK(early_sleeper->finished));
    unlock(&held_early);
    CHECK_EQUAL(finish_taker(early_sleeper), 0);
    check_unused(&held_early);
}

static void *read_once(void *unused)
{
    CHECK(pthread_rwlock_rdlock(&read_early) == 0 && pthread_rwlock_unlock(&read_early) == 0);
    return unused;
}

TEST(a_writer_from_before_constructors_gets_a_lock_that_is_then_read_often)
{
    for (int i = 0; i < 40; i++) {
        join_thread(start_thread(read_once, NULL));
        (void)read_once(NULL);
    }
    CHECK_EQUAL(pthread_rwlock_unlock(&read_early), 0);
    join_thread(early_writer);
}

/* ---- Afterwards ---- */

static int allocate_and_load(pthread_mutex_t *own)
{
    for (int i = 0; i < 2000; i++) {
        volatile char *block = allocate(1);
        CHECK_EQUAL((*block)++, 0);
        CHECK(!dlsym(RTLD_DEFAULT, "no such symbol") && dlerror());
        if (i % 100 == 0) {
            void *library = dlopen(LIBM_SO, RTLD_NOW);
            CHECK(library && dlclose(library) == 0);
        }
    }
    errno = EDOM;
    return pthread_mutex_lock(own);
}

static int go;

static int allocate_when_told(pthread_mutex_t *own)
{
    AWAIT(PEEK(go));
    return allocate_and_load(own);
}

TEST(malloc_may_wait_for_its_mutex_inside_the_loader_and_be_reported)
{
    static pthread_mutex_t last = PTHREAD_MUTEX_INITIALIZER;
    struct taker *takers[4];

    if (is_preloaded()) {
        set("STUCK_AFTER", "1ms");
        set("REPORT", "/dev/null");
    }
    for (size_t i = 0; i < COUNT_OF(takers); i++)
        takers[i] = start_taker(&last, allocate_when_told, pthread_mutex_unlock);
    lock(&heap_lock);
    POST(go, 1);
    AWAIT(PEEK(heap_lock.__data.__lock) > 1);
    sleep_ns(MS(10));
    unlock(&heap_lock);
    for (size_t i = 0; i < COUNT_OF(takers); i++)
        CHECK_EQUAL(finish_taker(takers[i]), 0);
    CHECK(!is_preloaded() || counters().parks > 0);
}
