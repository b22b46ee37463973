/*
 * sequences SEED: three threads take turns at random calls that need no other thread to return, and
 * it prints each result. The output must be the same with the preload and without.
 */
#include "draw.h"
#include "mutexes.h"

#include <semaphore.h>

#define ACTORS 3
#define STEPS  4000

static uint64_t random_state;
static sem_t turns[ACTORS];
static int steps;

static uint32_t below(uint32_t bound)
{
    return draw(&random_state, bound);
}

static clockid_t some_clock(void)
{
    static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC,
                                       CLOCK_PROCESS_CPUTIME_ID, -1};
    return clocks[below(COUNT_OF(clocks))];
}

/* Each has passed on either clock, or is invalid. */
static const struct timespec *some_time(void)
{
    static const struct timespec times[] = {{0, 0},  {0, 1},  {1, 0},
                                            {-1, 0}, {0, -1}, {0, 1000000000}};
    return &times[below(COUNT_OF(times))];
}

#define SHOW(call) show(#call, call)

static int show(const char *call, int result)
{
    printf("%d %s: %d\n", steps, call, result);
    CHECK_EQUAL(errno, EDOM);
    return result;
}

/* ---- Reader-writer locks ---- */

static struct rwlock {
    pthread_rwlock_t lock;
    int readers;
    int writer; /* its actor plus 1, or 0 */
} rwlocks[2];

static void init_rwlock(struct rwlock *self)
{
    pthread_rwlockattr_t attributes;

    CHECK_EQUAL(pthread_rwlockattr_init(&attributes), 0);
    CHECK_EQUAL(pthread_rwlockattr_setkind_np(&attributes, (int)below(3)), 0);
    CHECK_EQUAL(pthread_rwlockattr_setpshared(&attributes, below(4) == 0), 0);
    CHECK_EQUAL(pthread_rwlock_init(&self->lock, &attributes), 0);
    self->readers = self->writer = 0;
}

static int read_somehow(pthread_rwlock_t *lock, bool would_block)
{
    const clockid_t clock = some_clock();

    switch (below(would_block ? 3 : 8)) {
    case 0:
        return SHOW(pthread_rwlock_tryrdlock(lock));
    case 1:
        return SHOW(pthread_rwlock_timedrdlock(lock, some_time()));
    case 2:
        return SHOW(pthread_rwlock_clockrdlock(lock, clock, some_time()));
    default:
        return SHOW(pthread_rwlock_rdlock(lock));
    }
}

static int write_somehow(pthread_rwlock_t *lock, bool would_block)
{
    const clockid_t clock = some_clock();

    switch (below(would_block ? 3 : 4)) {
    case 0:
        return SHOW(pthread_rwlock_trywrlock(lock));
    case 1:
        return SHOW(pthread_rwlock_timedwrlock(lock, some_time()));
    case 2:
        return SHOW(pthread_rwlock_clockwrlock(lock, clock, some_time()));
    default:
        return SHOW(pthread_rwlock_wrlock(lock));
    }
}

/* Writes come in bursts, so that there are long runs of reads between them. */
static void use_rwlock(struct rwlock *self, int actor)
{
    const bool is_anothers = self->writer && self->writer != actor + 1;

    if (below(500) == 0) {
        init_rwlock(self);
    } else if (steps % 500 < 60 && below(2)) {
        if (write_somehow(&self->lock, is_anothers || self->readers) == 0)
            self->writer = actor + 1;
    } else if ((self->readers || self->writer == actor + 1) && below(3)) {
        SHOW(pthread_rwlock_unlock(&self->lock));
        self->readers -= !self->writer;
        self->writer = 0;
    } else {
        self->readers += read_somehow(&self->lock, is_anothers) == 0;
    }
}

/* ---- Mutexes and conditions ---- */

static struct mutex {
    pthread_mutex_t *lock;
    bool checks_owner;
    int holds;
    int holder;
} mutexes[MUTEX_TYPES * (ROBUST + 1)];

static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

static void use_cond(pthread_mutex_t *mutex)
{
    const clockid_t clock = some_clock();

    switch (below(5)) {
    case 0:
        SHOW(pthread_cond_signal(&cond) + cnd_broadcast((cnd_t *)&cond));
        break;
    case 1:
        SHOW(pthread_cond_destroy(&cond) + pthread_cond_init(&cond, NULL));
        break;
    case 2:
        SHOW(pthread_cond_timedwait(&cond, mutex, some_time()));
        break;
    case 3:
        SHOW(cnd_timedwait((cnd_t *)&cond, (mtx_t *)mutex, some_time()));
        break;
    default:
        SHOW(pthread_cond_clockwait(&cond, mutex, clock, some_time()));
    }
}

static int lock_somehow(pthread_mutex_t *mutex, bool would_block)
{
    const clockid_t clock = some_clock();

    switch (below(would_block ? 4 : 6)) {
    case 0:
        return SHOW(pthread_mutex_trylock(mutex));
    case 1:
        return SHOW(pthread_mutex_timedlock(mutex, some_time()));
    case 2:
        return SHOW(pthread_mutex_clocklock(mutex, clock, some_time()));
    case 3:
        return SHOW(mtx_timedlock((mtx_t *)mutex, some_time()));
    case 4:
        return SHOW(mtx_lock((mtx_t *)mutex));
    default:
        return SHOW(pthread_mutex_lock(mutex));
    }
}

static void use_mutex(struct mutex *self, int actor)
{
    const bool is_own = self->holds && self->holder == actor;
    const uint32_t choice = is_own || self->checks_owner ? below(4) : 0;

    if (choice == 0) {
        if (lock_somehow(self->lock, self->holds && !(is_own && self->checks_owner)) == 0)
            self->holds++, self->holder = actor;
    } else if (choice == 1) {
        use_cond(self->lock);
    } else {
        self->holds -=
            !SHOW(choice == 2 ? pthread_mutex_unlock(self->lock) : mtx_unlock((mtx_t *)self->lock));
    }
    printf("count %u, users %u\n", self->lock->__data.__count, self->lock->__data.__nusers);
}

/* ---- Taking turns ---- */

static void *act(void *number)
{
    const int actor = (int)(intptr_t)number;

    for (;;) {
        CHECK_EQUAL(sem_wait(&turns[actor]), 0);
        if (++steps > STEPS)
            exit(0); /* NOLINT(concurrency-mt-unsafe): the others are waiting */
        errno = EDOM;
        if (below(3))
            use_rwlock(&rwlocks[below(COUNT_OF(rwlocks))], actor);
        else
            use_mutex(&mutexes[below(COUNT_OF(mutexes))], actor);
        CHECK_EQUAL(sem_post(&turns[below(ACTORS)]), 0);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    random_state = strtoull(argv[1], NULL, 10);
    printf("seed %s\n", argv[1]);
    for (size_t i = 0; i < COUNT_OF(rwlocks); i++)
        init_rwlock(&rwlocks[i]);
    for (int i = 0; i < (int)COUNT_OF(mutexes); i++) {
        const int type = i % MUTEX_TYPES;
        mutexes[i].lock = mutex_of(type, (enum trait)(i / MUTEX_TYPES));
        mutexes[i].checks_owner =
            type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
    }
    for (intptr_t actor = 0; actor < ACTORS; actor++)
        CHECK_EQUAL(sem_init(&turns[actor], 0, actor == 0), 0);
    for (intptr_t actor = 1; actor < ACTORS; actor++)
        start_thread(act, (void *)actor);
    act(NULL);
}
