/* Threads, processes, signals and shared memory, with every error checked. */
#ifndef TESTS_TASKS_H
#define TESTS_TASKS_H

#include "check.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For flags that pass between threads. */
#define PEEK(flag)        __atomic_load_n(&(flag), __ATOMIC_ACQUIRE)
#define POST(flag, value) __atomic_store_n(&(flag), value, __ATOMIC_RELEASE)

/* Unlike PEEK and POST, these order nothing. */
#define GLIMPSE(flag)     __atomic_load_n(&(flag), __ATOMIC_RELAXED)
#define HINT(flag, value) __atomic_store_n(&(flag), value, __ATOMIC_RELAXED)

#ifdef __has_feature
#define CLANG_HAS(feature) __has_feature(feature)
#else
#define CLANG_HAS(feature) 0
#endif

#if defined(__SANITIZE_THREAD__) || CLANG_HAS(thread_sanitizer)
#define THREAD_SANITIZED 1
#else
#define THREAD_SANITIZED 0
#endif

#if THREAD_SANITIZED || defined(__SANITIZE_ADDRESS__) || CLANG_HAS(address_sanitizer)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

/* qemu-user, for one, aborts if the child of a process with several threads starts a thread. */
static inline int is_emulated(void)
{
#ifdef __linux__
    /* Outside Meson, qemu-user is known by its refusal of everything to do with seccomp. */
    if (prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) < 0)
        return 1;
#endif
    return getenv("MESON_EXE_WRAPPER") != NULL;
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result = NULL;
    CHECK_EQUAL(pthread_join(thread, &result), 0);
    return result;
}

static inline pid_t fork_checked(void)
{
    const pid_t child = fork();
    CHECK(child >= 0);
    return child;
}

/* The child is killed when the calling thread ends, so a test that fails leaves none behind. */
static inline pid_t start_process(void *(*run)(void *), void *argument)
{
    const pid_t parent = getpid();
    const pid_t child = fork_checked();

    if (child == 0) {
#ifdef __linux__
        (void)prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
#endif
        CHECK_EQUAL(getppid(), parent);
        run(argument);
        _Exit(0);
    }
    return child;
}

/* The status as a shell gives it: 128 plus the signal, if one ended the process. */
static inline int await_exit(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) != child)
        CHECK_EQUAL(errno, EINTR);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Passes on the child's failure or skip. */
static inline void join_process(pid_t child)
{
    const int status = await_exit(child);
    if (status == EXIT_SKIPPED)
        _Exit(EXIT_SKIPPED);
    CHECK_EQUAL(status, 0);
}

static inline void kill_process(pid_t child)
{
    CHECK_EQUAL(kill(child, SIGKILL), 0);
    CHECK_EQUAL(await_exit(child), 128 + SIGKILL);
}

static inline void stop_process(pid_t child)
{
    int status = 0;
    /* It may not yet have asked to die with us. Stopped in a group of its own, it is hung up on. */
    CHECK_EQUAL(setpgid(child, child), 0);
    CHECK_EQUAL(kill(child, SIGSTOP), 0);
    CHECK_EQUAL(waitpid(child, &status, WUNTRACED), child);
    CHECK(WIFSTOPPED(status));
}

#ifdef __linux__
/* Confines the calling thread, and whatever it starts later. */
static inline void confine_to_one_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    CHECK_EQUAL(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}
#endif

static inline void ignore_signal(int number)
{
    (void)number;
}

static inline void exit_thread(int number)
{
    (void)number;
    pthread_exit(NULL);
}

static inline void skip_unless_threads_can_end_anywhere(void)
{
    if (SANITIZED)
        skip("sanitizers cannot follow a thread that ends asynchronously");
#if defined(__powerpc__) && !defined(__powerpc64__)
    if (is_emulated())
        skip("on emulated 32-bit PowerPC, libc aborts when a thread ends in a handler");
#endif
}

/* Without SA_RESTART. */
static inline void handle_signal(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_flags = 0};
    action.sa_handler = handler;
    CHECK_EQUAL(sigemptyset(&action.sa_mask), 0);
    CHECK_EQUAL(sigaction(number, &action, NULL), 0);
}

static inline void *map_shared(size_t size, int file)
{
    const int flags = file < 0 ? MAP_SHARED | MAP_ANONYMOUS : MAP_SHARED;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

/* Zeroed, and shared with children forked later. */
static inline void *shared_memory(size_t size)
{
    return map_shared(size, -1);
}

/* A nameless file of zeroes, for map_shared(). */
static inline int shared_file(size_t size)
{
    char path[] = "/tmp/spinpark-test-XXXXXX";
    const int file = mkstemp(path);
    CHECK(file >= 0);
    CHECK_EQUAL(unlink(path), 0);
    CHECK_EQUAL(ftruncate(file, (off_t)size), 0);
    return file;
}

#endif
