/*
 * Prints what every call returns, and leaves in the mutex, for every kind of mutex in every state.
 * The output must be the same with the preload and without. With an argument it starts no thread.
 */
#include "mutexes.h"

#include <semaphore.h>

static struct timespec *deadline;
static clockid_t deadline_clock;

static int timedlock(pthread_mutex_t *mutex)
{
    return pthread_mutex_timedlock(mutex, deadline);
}

static int clocklock(pthread_mutex_t *mutex)
{
    return pthread_mutex_clocklock(mutex, deadline_clock, deadline);
}

/* The versions and names that programs built before glibc 2.34 ask for. */
#if defined(__x86_64__) && defined(__LP64__)
#define OLD(name, symbol, version)                                                                 \
    extern __typeof__(pthread_mutex_##name) old_##symbol;                                          \
    __asm__(".symver old_" #symbol "," #symbol "@GLIBC_" version)
#else
#define OLD(name, symbol, version)                                                                 \
    static __typeof__(pthread_mutex_##name) *const old_##symbol = pthread_mutex_##name
#endif

OLD(trylock, pthread_mutex_trylock, "2.2.5");
OLD(timedlock, pthread_mutex_timedlock, "2.2.5");
OLD(clocklock, pthread_mutex_clocklock, "2.30");
OLD(lock, __pthread_mutex_lock, "2.2.5");
OLD(trylock, __pthread_mutex_trylock, "2.2.5");
OLD(unlock, __pthread_mutex_unlock, "2.2.5");

static int old_timedlock(pthread_mutex_t *mutex)
{
    return old_pthread_mutex_timedlock(mutex, deadline);
}

static int old_clocklock(pthread_mutex_t *mutex)
{
    return old_pthread_mutex_clocklock(mutex, deadline_clock, deadline);
}

/* ---- Kinds and states ---- */

static const int types[] = {-1, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ADAPTIVE_NP,
                            PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK};

enum state {
    FREE,
    HELD_BY_CALLER,
    HELD_BY_ANOTHER,
    DESTROYED,
    STATES
};

static int type;
static enum trait trait;
static enum state state;

static pthread_mutex_t *handed;
static sem_t may_take, has_taken;

static void *hold_whatever_is_handed(void *unused)
{
    while (sem_wait(&may_take) == 0) {
        lock(handed);
        CHECK_EQUAL(sem_post(&has_taken), 0);
    }
    return unused;
}

/* It is never freed, since a robust mutex stays on its holder's list. */
static pthread_mutex_t *new_mutex(void)
{
    pthread_mutex_t *mutex = init_mutex(malloc(sizeof(pthread_mutex_t)), type, trait);

    handed = mutex;
    if (state == HELD_BY_CALLER)
        lock(mutex);
    else if (state == HELD_BY_ANOTHER)
        CHECK(sem_post(&may_take) == 0 && sem_wait(&has_taken) == 0);
    else if (state == DESTROYED)
        CHECK_EQUAL(pthread_mutex_destroy(mutex), 0);
    return mutex;
}

/* ---- Calls ---- */

#define SHOW(call) show(#call, call)

static void show(const char *name, mutex_call *call)
{
    pthread_mutex_t *mutex = new_mutex();

    errno = EDOM;
    const int result = call(mutex);
    const int error = errno;
    const struct __pthread_mutex_s *left = &mutex->__data;

    printf("type %d trait %d state %d %s: returns %d errno %d held %d owned %d mine %d count %u "
           "users %u kind %d\n",
           type, trait, state, name, result, error, left->__lock != 0, left->__owner != 0,
           left->__owner == own_thread_id(), left->__count, left->__nusers, left->__kind);
}

static void show_timed_calls(void)
{
    static struct timespec times[] = {{1, 0}, {0, 0}, {-1, 0}, {1, -1}, {1, 1000000000}, {-1, -1}};
    static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME, -1};

    for (deadline = times; deadline < times + COUNT_OF(times); deadline++) {
        SHOW(timedlock);
        SHOW(old_timedlock);
        for (size_t i = 0; i < COUNT_OF(clocks); i++) {
            deadline_clock = clocks[i];
            SHOW(clocklock);
            SHOW(old_clocklock);
        }
    }
}

static void show_every_call(void)
{
    const bool knows_its_owner =
        type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;

    if (state == FREE || state == DESTROYED || (state == HELD_BY_CALLER && knows_its_owner)) {
        SHOW(pthread_mutex_lock);
        SHOW(old___pthread_mutex_lock);
        deadline = NULL;
        SHOW(timedlock);
    }
    SHOW(pthread_mutex_trylock);
    SHOW(old_pthread_mutex_trylock);
    SHOW(old___pthread_mutex_trylock);
    SHOW(pthread_mutex_unlock);
    SHOW(old___pthread_mutex_unlock);
    SHOW(pthread_mutex_destroy);
    /* There glibc sleeps out a deadline, with no regard to whether it is valid. */
    if (trait != INHERITING || state != HELD_BY_CALLER || knows_its_owner)
        show_timed_calls();
}

static void check_that_old_versions_bind_alike(void)
{
    mutex_call *volatile old = old_pthread_mutex_trylock;
    CHECK(old == pthread_mutex_trylock);
}

int main(int argc, char **argv)
{
    const bool has_threads = argc == 1;

    (void)argv;
    check_that_old_versions_bind_alike();
    CHECK(sem_init(&may_take, 0, 0) == 0 && sem_init(&has_taken, 0, 0) == 0);
    if (has_threads)
        (void)start_thread(hold_whatever_is_handed, NULL);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        type = types[i];
        for (trait = PRIVATE; trait < TRAITS; trait++)
            for (state = FREE; state < STATES; state++)
                if (has_threads || state != HELD_BY_ANOTHER)
                    show_every_call();
    }
    return 0;
}
