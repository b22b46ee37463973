/* Locking before the library has started, after it has stopped, and among other runtimes. */
#include "cases.h"
#include "crowd.h"
#include "program.h"

#include <dlfcn.h>
#include <sys/personality.h>

static void contend(void)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
    hand_over(lock, park_waiter(lock, IN_THREAD));
    finish_crowd(add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 3));
}

static struct waiter *early_waiter;

#if defined(__GLIBC__)
static void before_any_constructor(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "locks_work_before_any_constructor_has_run") == 0) {
        contend();
        early_waiter = park_waiter(new_held_lock(SUBJECT_PRIVATE), IN_THREAD);
    }
}

__attribute__((section(".preinit_array"),
               used)) static void (*const preinit)(int, char **) = before_any_constructor;
#endif

TEST(locks_work_before_any_constructor_has_run)
{
    if (!early_waiter)
        skip("needs glibc's .preinit_array and the name of the case as argument");
    /* This one went to sleep before the library started, and is woken after. */
    const uint64_t wakes = counters().wakes;
    hand_over(early_waiter->lock, early_waiter);
    CHECK(counters().wakes > wakes);
}

static ssize_t contend_on_flush(void *cookie, const char *data, size_t size)
{
    (void)cookie, (void)data, (void)size;
    contend();
    _Exit(0);
}

TEST(locks_work_after_every_destructor_has_run)
{
    /* exit() flushes streams last of all. */
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = contend_on_flush});
    CHECK(stream && fputc('x', stream) != EOF);
    exit(EXIT_FAILURE);
}

TEST(program_exits_while_threads_contend)
{
    CHECK(park_waiter(new_held_lock(SUBJECT_PRIVATE), IN_THREAD));
    await_first_turns(add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 4));
    exit(EXIT_SUCCESS);
}

static int allocate_and_lock(subject_t *lock)
{
    const int saved_errno = errno;
    void *volatile block = malloc(100);
    free(block);
    errno = saved_errno;
    return SUBJECT(lock)(lock);
}

static void restart_beside_jemalloc(const char *test_case, const char *before, const char *after)
{
    char libraries[4096];
    const char *preload = getenv("LD_PRELOAD");

    (void)snprintf(libraries, sizeof libraries, "%s %s %s", before, preload ? preload : "", after);
    CHECK_EQUAL(setenv("LD_PRELOAD", libraries, 1), 0);
    CHECK_EQUAL(setenv("SPINPARK_VERBOSE", "1", 1), 0);
#ifndef __GLIBC__
    skip("the system's jemalloc is built for glibc");
#endif
    restart(test_case);
}

static void check_beside_jemalloc(const char *test_case, const char *before, const char *after)
{
    if (!is_restarted())
        restart_beside_jemalloc(test_case, before, after);
    if (!dlsym(RTLD_DEFAULT, "mallctl"))
        skip("jemalloc is not installed");
    struct crowd *crowd = new_crowd(SUBJECT_PRIVATE);
    for (int i = 0; i < 4; i++)
        add_member(crowd, IN_THREAD, (struct member){.acquire = allocate_and_lock});
    finish_crowd(crowd);
    contend();
}

TEST(locks_work_with_jemalloc_preloaded_first)
{
    check_beside_jemalloc(__func__, "libjemalloc.so.2", "");
}

TEST(locks_work_with_jemalloc_preloaded_last)
{
    check_beside_jemalloc(__func__, "", "libjemalloc.so.2");
}

/* Runs race.c, and returns its status. */
static int run_under_thread_sanitizer(const char *mode)
{
#ifdef SUBJECT_PRELOADED
    const char *path = fixture("RACE_PRELOADED");
#else
    const char *path = fixture("RACE_NATIVE");
#endif
    capture_stderr();
    const pid_t child = fork_checked();
    if (child == 0) {
        /* Older runtimes cannot start in an address space as random as newer kernels make it. */
        (void)personality(ADDR_NO_RANDOMIZE);
        CHECK_EQUAL(setenv("TSAN_OPTIONS", "symbolize=0 atexit_sleep_ms=0", 1), 0);
        execl(path, path, mode, (char *)NULL);
        _Exit(127);
    }
    const int status = await_exit(child);
    end_capture();
    if (stderr_contains("FATAL: ThreadSanitizer"))
        skip("ThreadSanitizer cannot start on this system");
    return status;
}

TEST(thread_sanitizer_accepts_data_guarded_by_the_ordinary_library)
{
    CHECK_EQUAL(run_under_thread_sanitizer("guarded"), 0);
}

TEST(thread_sanitizer_still_finds_a_planted_race)
{
    CHECK(run_under_thread_sanitizer("racy") != 0);
    CHECK(stderr_contains("data race"));
}
