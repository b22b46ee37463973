/* The library's memory is its segments: it allocates none and maps none, whatever the load. */
#include "cases.h"
#include "full_speed.h"
#include "own_malloc.h"
#include "sandbox.h"
#include "waiter.h"

#include <link.h>

static int add_segments(struct dl_phdr_info *library, size_t size, void *total)
{
    (void)size;
    for (int i = 0; i < library->dlpi_phnum && strstr(library->dlpi_name, "libspinpark"); i++) {
        CHECK(library->dlpi_phdr[i].p_type != PT_TLS); /* which would grow with the threads */
        if (library->dlpi_phdr[i].p_type == PT_LOAD && (library->dlpi_phdr[i].p_flags & PF_W))
            *(size_t *)total += library->dlpi_phdr[i].p_memsz;
    }
    return 0;
}

TEST(data_takes_under_256_kib)
{
    size_t total = 0;

    check_idle(new_lock(SUBJECT_PRIVATE));
    dl_iterate_phdr(add_segments, &total);
    printf("%zu KiB\n", total / 1024);
    CHECK(total > 0 && total < (size_t)256 * 1024);
}

/* Allows the documented system calls and those of the test itself. None of them gets memory. */
static void forbid_growth(void)
{
    static const long allowed[] = {
        SYS_sched_yield,     SYS_getcpu,
        SYS_futex,           SYS_sched_getscheduler,
        SYS_clock_nanosleep, SYS_clock_gettime,
        SYS_nanosleep,       SYS_write,
        SYS_exit_group,      SYS_rt_sigaction,
        SYS_rt_sigreturn,    SYS_restart_syscall,
#ifdef SYS_clock_gettime64
        SYS_clock_gettime64, SYS_clock_nanosleep_time64,
        SYS_futex_time64,
#endif
    };
    sandbox_calls(allowed, COUNT_OF(allowed), SANDBOX_ALLOW, SANDBOX_KILL);
    allocation_is_forbidden = 1;
}

#define THREADS 2000
#define TURNS   20

static subject_t *lock;
static int turns;
static int go;

static void *take_turns(void *unused)
{
    allocation_is_forbidden = 1;
    for (int i = 0; i < TURNS; i++) {
        take(lock);
        POST(turns, turns + 1);
        release(lock);
    }
    sleep_ns(2 * PATIENCE); /* ending a thread would unmap its stack */
    return unused;
}

static long mapped_pages(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file));
    (void)fclose(file);
    return strtol(text, NULL, 10);
}

TEST(two_thousand_threads_on_one_lock_take_no_memory)
{
    if (is_emulated())
        skip("an emulator takes memory, and many seconds, for so many threads");
    const size_t stack_size = (size_t)128 * 1024;
    char *stacks = mmap(NULL, THREADS * stack_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_attr_t attributes;

    CHECK(stacks != MAP_FAILED);
    CHECK_EQUAL(pthread_attr_init(&attributes), 0);
    turn_rescue_off();
    lock = new_held_lock(SUBJECT_PRIVATE);
    const long pages = mapped_pages();
    for (size_t i = 0; i < THREADS; i++) {
        pthread_t thread;
        CHECK_EQUAL(pthread_attr_setstack(&attributes, stacks + i * stack_size, stack_size), 0);
        if (pthread_create(&thread, &attributes, take_turns, NULL) != 0)
            skip("this user may not have so many threads");
    }
    AWAIT(counters().parks >= THREADS);
    release(lock);
    AWAIT(PEEK(turns) == THREADS * TURNS);
    CHECK_EQUAL(mapped_pages(), pages);
}

#define LOCKS          1000000
#define CONTENDED_STEP 499

static subject_t *locks;

static void *wait_on_some(void *unused)
{
    forbid_growth();
    for (int i = 0; i < LOCKS; i += CONTENDED_STEP) {
        POST(go, i + 1);
        take(&locks[i]);
        release(&locks[i]);
    }
    POST(go, LOCKS + CONTENDED_STEP);
    sleep_ns(2 * PATIENCE);
    return unused;
}

TEST(a_million_locks_take_no_memory_and_no_more_instructions)
{
    locks = shared_memory(LOCKS * sizeof *locks);
    lock = new_lock(SUBJECT_PRIVATE);
    check_idle(lock);
    const int instructions = can_step() ? cost_of_a_pair(lock).instructions : 0;

    allocation_is_forbidden = 1;
    const uint64_t contended = counters().contended;
    for (int i = 0; i < LOCKS; i++) {
        CHECK_EQUAL(SUBJECT(init)(&locks[i], SUBJECT_PRIVATE), 0);
        take(&locks[i]);
    }
    allocation_is_forbidden = 0;
    start_thread(wait_on_some, NULL);

    forbid_growth();
    for (int i = 0; i < LOCKS; i++) {
        if (i % CONTENDED_STEP == 0)
            AWAIT(PEEK(go) > i);
        release(&locks[i]);
    }
    AWAIT(PEEK(go) > LOCKS);
    CHECK(counters().contended > contended);
    CHECK_EQUAL(can_step() ? cost_of_a_pair(lock).instructions : 0, instructions);
    _Exit(0);
}
