/* Ways to take a pthread mutex, and threads that use them, with or without the preload. */
#ifndef TESTS_MUTEXES_H
#define TESTS_MUTEXES_H

#include "libc_spin.h"
#include "subject.h"
#include "timing.h"

#include <sys/syscall.h>
#include <threads.h>

typedef int mutex_call(pthread_mutex_t *mutex);

static inline bool is_preloaded(void)
{
    return dlsym(RTLD_DEFAULT, "spinpark_stats") != NULL;
}

static inline int own_thread_id(void)
{
    return (int)syscall(SYS_gettid);
}

static inline void lock(pthread_mutex_t *mutex)
{
    CHECK_EQUAL(pthread_mutex_lock(mutex), 0);
}

static inline void unlock(pthread_mutex_t *mutex)
{
    CHECK_EQUAL(pthread_mutex_unlock(mutex), 0);
}

static inline struct timespec timespec_at(uint64_t time)
{
    return (struct timespec){(time_t)(time / MS(1000)), (long)(time % MS(1000))};
}

static inline struct timespec time_in(clockid_t clock, uint64_t delay)
{
    return timespec_at(clock_ns(clock) + delay);
}

static inline pthread_mutex_t *mutex_with(int (*choose)(pthread_mutexattr_t *, int), int choice)
{
    pthread_mutex_t *mutex = shared_memory(sizeof(pthread_mutex_t));
    pthread_mutexattr_t attributes;

    CHECK_EQUAL(pthread_mutexattr_init(&attributes), 0);
    CHECK_EQUAL(choose(&attributes, choice), 0);
    const int error = pthread_mutex_init(mutex, &attributes);
    if (error == ENOTSUP)
        skip("this kernel lacks that kind of mutex");
    CHECK_EQUAL(error, 0);
    return mutex;
}

#define MUTEX_TYPES 4

/* glibc makes every robust mutex process-shared too. */
enum trait {
    PRIVATE,
    SHARED,
    ROBUST,
    INHERITING,
    TRAITS
};

/* A negative type leaves the default. */
static inline pthread_mutex_t *init_mutex(pthread_mutex_t *mutex, int type, enum trait trait)
{
    pthread_mutexattr_t attributes;

    CHECK(mutex && pthread_mutexattr_init(&attributes) == 0);
    CHECK(type < 0 || pthread_mutexattr_settype(&attributes, type) == 0);
    CHECK(trait != SHARED || !pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED));
    CHECK(trait != ROBUST || !pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST));
    CHECK(trait != INHERITING || !pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT));
    CHECK_EQUAL(pthread_mutex_init(mutex, &attributes), 0);
    return mutex;
}

static inline pthread_mutex_t *mutex_of(int type, enum trait trait)
{
    return init_mutex(shared_memory(sizeof(pthread_mutex_t)), type, trait);
}

/* ---- Ways to take it. None gives up before the test would. ---- */

static inline int lock_by_wall_clock(pthread_mutex_t *mutex)
{
    const struct timespec deadline = time_in(CLOCK_REALTIME, 2 * PATIENCE);
    return pthread_mutex_timedlock(mutex, &deadline);
}

static inline int lock_by_steady_clock(pthread_mutex_t *mutex)
{
    const struct timespec deadline = time_in(CLOCK_MONOTONIC, 2 * PATIENCE);
    return pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &deadline);
}

/* glibc's mtx_t is a pthread mutex. These are its own functions, past any preload. */
static inline int lock_as_c11(pthread_mutex_t *mutex)
{
    return FUNCTION_IN(libc_handle(), mtx_lock)((mtx_t *)mutex);
}

static inline int unlock_as_c11(pthread_mutex_t *mutex)
{
    return FUNCTION_IN(libc_handle(), mtx_unlock)((mtx_t *)mutex);
}

#define WAITING_WAYS                                                                               \
    {                                                                                              \
        pthread_mutex_lock, lock_by_wall_clock, lock_by_steady_clock, lock_as_c11                  \
    }

/* ---- A thread that takes it once ---- */

struct taker {
    pthread_mutex_t *mutex;
    mutex_call *take;
    mutex_call *release; /* or NULL, to end as its holder */
    pthread_t thread;
    int id;
    int result;
    int finished; /* set before it releases the mutex */
};

static inline void *run_taker(void *argument)
{
    struct taker *self = argument;

    POST(self->id, own_thread_id());
    errno = EDOM;
    self->result = self->take(self->mutex);
    CHECK_EQUAL(errno, EDOM);
    POST(self->finished, 1);
    if (self->result == 0) {
        CHECK_EQUAL(self->mutex->__data.__owner, self->id);
        CHECK(!self->release || self->release(self->mutex) == 0);
        CHECK_EQUAL(errno, EDOM);
    }
    return NULL;
}

static inline struct taker *start_taker(pthread_mutex_t *mutex, mutex_call *take,
                                        mutex_call *release)
{
    struct taker *taker = shared_memory(sizeof *taker);

    *taker = (struct taker){.mutex = mutex, .take = take, .release = release};
    taker->thread = start_thread(run_taker, taker);
    AWAIT(PEEK(taker->id));
    return taker;
}

/* The first line of one of a thread's files in /proc, or "". */
static inline const char *thread_file(int id, const char *name)
{
    static char line[512];

    (void)snprintf(line, sizeof line, "/proc/self/task/%d/%s", id, name);
    FILE *file = fopen(line, "r");
    if (!file || !fgets(line, sizeof line, file))
        *line = '\0';
    CHECK(!file || fclose(file) == 0);
    return line;
}

static inline void await_sleep(int id)
{
    if (is_emulated()) /* the emulator makes up these files */
        sleep_ns(MS(20));
    else
        AWAIT(strstr(thread_file(id, "stat"), ") S "));
}

static inline struct taker *start_sleeper(pthread_mutex_t *mutex, mutex_call *take)
{
    struct taker *taker = start_taker(mutex, take, pthread_mutex_unlock);

    await_sleep(taker->id);
    CHECK(!PEEK(taker->finished));
    return taker;
}

/* Returns what its attempt returned. */
static inline int finish_taker(struct taker *taker)
{
    AWAIT(PEEK(taker->finished));
    join_thread(taker->thread);
    return taker->result;
}

/* Nothing is left in the mutex that glibc would not have left. */
static inline void check_unused(pthread_mutex_t *mutex)
{
    CHECK_EQUAL(mutex->__data.__lock, 0);
    CHECK_EQUAL(mutex->__data.__owner, 0);
    CHECK_EQUAL(mutex->__data.__nusers, 0);
}

#endif
