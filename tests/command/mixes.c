/*
 * usage: mixes SEED
 *
 * Threads in several processes use a random mix of families of locks, and log each wait and hold.
 * From the log it works out who is truly to blame, and prints that as JSON: for each holder, the
 * waiting that passed during its holds, and apart from that the waiting while nobody held the lock.
 */
#include "draw.h"
#include "spinpark.h"
#include "tasks.h"
#include "timing.h"

#include <semaphore.h>
#include <threads.h>

#define FAMILIES     4
#define HOGS         3 /* of a family. Of a reader-writer lock's, the last two read. */
#define MOST_MEMBERS 3
#define MOST_WORKERS 6
#define USES         100 /* by each worker */

enum kind {
    MUTEX,
    RWLOCK,
    SPINLOCK,
    SEMAPHORE,
    NATIVE,
    C11, /* which processes cannot share */
    KINDS
};

union lock {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    pthread_spinlock_t spinlock;
    sem_t semaphore;
    spinpark_t native;
    mtx_t c11;
};

static struct family {
    enum kind kind;
    int is_shared;
    uint32_t members;
    union lock *locks;
    uint64_t holds[HOGS];
} families[FAMILIES];

static struct use {
    union lock *lock;
    pid_t process; /* 0 if they share the lock */
    uint32_t family;
    uint32_t hog;
    uint64_t asked, got, released;
} * uses;

static uint64_t seed;

/* ---- The program ---- */

static inline int is_reader(const struct use *use)
{
    return families[use->family].kind == RWLOCK && use->hog > 0;
}

static inline __attribute__((always_inline)) void use_lock(struct use *use)
{
    union lock *lock = use->lock;
    const enum kind kind = families[use->family].kind;

    use->asked = now_ns();
    CHECK_EQUAL(kind == MUTEX       ? pthread_mutex_lock(&lock->mutex)
                : is_reader(use)    ? pthread_rwlock_rdlock(&lock->rwlock)
                : kind == RWLOCK    ? pthread_rwlock_wrlock(&lock->rwlock)
                : kind == SPINLOCK  ? pthread_spin_lock(&lock->spinlock)
                : kind == SEMAPHORE ? sem_wait(&lock->semaphore)
                : kind == NATIVE    ? spinpark_lock(&lock->native)
                                    : mtx_lock(&lock->c11),
                0);
    use->got = now_ns();
    if (families[use->family].holds[use->hog])
        sleep_ns(families[use->family].holds[use->hog]);
    use->released = now_ns();
    CHECK_EQUAL(kind == MUTEX       ? pthread_mutex_unlock(&lock->mutex)
                : kind == RWLOCK    ? pthread_rwlock_unlock(&lock->rwlock)
                : kind == SPINLOCK  ? pthread_spin_unlock(&lock->spinlock)
                : kind == SEMAPHORE ? sem_post(&lock->semaphore)
                : kind == NATIVE    ? spinpark_unlock(&lock->native)
                                    : mtx_unlock(&lock->c11),
                0);
}

static inline __attribute__((always_inline)) void init_lock(const struct family *family,
                                                            union lock *lock)
{
    const int pshared = family->is_shared ? PTHREAD_PROCESS_SHARED : PTHREAD_PROCESS_PRIVATE;
    const enum kind kind = family->kind;
    pthread_mutexattr_t mutex;
    pthread_rwlockattr_t rwlock;

    CHECK(pthread_mutexattr_init(&mutex) == 0 &&
          pthread_mutexattr_setpshared(&mutex, pshared) == 0);
    CHECK(pthread_rwlockattr_init(&rwlock) == 0 &&
          pthread_rwlockattr_setpshared(&rwlock, pshared) == 0);
    CHECK_EQUAL(kind == MUTEX       ? pthread_mutex_init(&lock->mutex, &mutex)
                : kind == RWLOCK    ? pthread_rwlock_init(&lock->rwlock, &rwlock)
                : kind == SPINLOCK  ? pthread_spin_init(&lock->spinlock, pshared)
                : kind == SEMAPHORE ? sem_init(&lock->semaphore, family->is_shared, 1)
                : kind == NATIVE
                    ? spinpark_init(&lock->native, family->is_shared ? SPINPARK_SHARED : 0)
                    : mtx_init(&lock->c11, mtx_plain),
                0);
}

/* Each differs from the others, so that the compiler keeps them apart. */
#define HOG(family_number, number)                                                                 \
    static __attribute__((noinline)) void hog_##family_number##_##number(struct use *use)          \
    {                                                                                              \
        use->family = family_number;                                                               \
        use->hog = number;                                                                         \
        use_lock(use);                                                                             \
    }
#define FAMILY(number)                                                                             \
    HOG(number, 0)                                                                                 \
    HOG(number, 1)                                                                                 \
    HOG(number, 2)                                                                                 \
    static __attribute__((noinline)) void make_##number(union lock *lock)                          \
    {                                                                                              \
        init_lock(&families[number], lock);                                                        \
    }

FAMILY(0)
FAMILY(1)
FAMILY(2)
FAMILY(3)

#define CODE(number)                                                                               \
    {                                                                                              \
        make_##number,                                                                             \
        {                                                                                          \
            hog_##number##_0, hog_##number##_1, hog_##number##_2                                   \
        }                                                                                          \
    }

static const struct {
    void (*make)(union lock *lock);
    void (*hogs[HOGS])(struct use *use);
} code[FAMILIES] = {CODE(0), CODE(1), CODE(2), CODE(3)};

static uint32_t family_count;

static void make_family(uint32_t number)
{
    struct family *family = &families[number];

    family->kind = (enum kind)draw(&seed, KINDS);
    family->is_shared = family->kind != C11 && draw(&seed, 2);
    family->members = 1 + draw(&seed, MOST_MEMBERS);
    family->locks = family->is_shared ? shared_memory(MOST_MEMBERS * sizeof(union lock))
                                      : calloc(MOST_MEMBERS, sizeof(union lock));
    for (uint32_t i = 0; i < family->members; i++)
        code[number].make(&family->locks[i]);
    family->holds[0] = US(200 + draw(&seed, 3000));
    family->holds[1] = US(200 + draw(&seed, 6000));
}

static void *work(void *first_use)
{
    uint64_t random = seed + (uint64_t)((struct use *)first_use - uses) * 7919;

    for (struct use *use = first_use; use < (struct use *)first_use + USES; use++) {
        const uint32_t number = draw(&random, family_count);

        use->lock = &families[number].locks[draw(&random, families[number].members)];
        use->process = families[number].is_shared ? 0 : getpid();
        code[number].hogs[draw(&random, HOGS)](use);
    }
    return NULL;
}

static size_t threads_each;

static void *run_workers(void *first_use)
{
    pthread_t threads[MOST_WORKERS];

    for (size_t i = 0; i < threads_each; i++)
        threads[i] = start_thread(work, (struct use *)first_use + i * USES);
    for (size_t i = 0; i < threads_each; i++)
        join_thread(threads[i]);
    return NULL;
}

/* ---- The truth ---- */

static uint64_t blame[FAMILIES][HOGS];
static uint64_t unheld[FAMILIES];

/* Of the readers that keep a waiter out at one time, the one that stays longest is to blame. */
static void judge(const struct use *waiter, const struct use *end)
{
    for (uint64_t time = waiter->asked, next; time < waiter->got; time = next) {
        const struct use *holder = NULL;

        next = waiter->got;
        for (const struct use *use = uses; use < end; use++) {
            if (use->lock != waiter->lock || use->process != waiter->process ||
                use->released <= time || (is_reader(use) && is_reader(waiter)))
                continue;
            if (use->got > time)
                next = use->got < next ? use->got : next;
            else if (!holder || use->released > holder->released)
                holder = use;
        }
        next = holder && holder->released < next ? holder->released : next;
        *(holder ? &blame[holder->family][holder->hog] : &unheld[waiter->family]) += next - time;
    }
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    seed = strtoull(argv[1], NULL, 10) * 104729;
    family_count = 1 + draw(&seed, FAMILIES);

    const size_t processes = 1 + draw(&seed, 2);
    pid_t children[2];

    threads_each = MOST_WORKERS / processes;
    uses = shared_memory(sizeof *uses * MOST_WORKERS * USES);
    for (uint32_t i = 0; i < family_count; i++)
        make_family(i);
    for (size_t i = 0; i < processes; i++)
        children[i] = start_process(run_workers, uses + i * threads_each * USES);
    for (size_t i = 0; i < processes; i++)
        join_process(children[i]);

    const struct use *end = uses + (size_t)MOST_WORKERS * USES;
    for (const struct use *use = uses; use < end; use++)
        judge(use, end);
    for (uint32_t i = 0; i < family_count * HOGS; i++)
        printf("{\"hog\": \"hog_%u_%u\", \"kind\": %d, \"held\": %llu, \"unheld\": %llu}\n",
               i / HOGS, i % HOGS, (int)families[i / HOGS].kind,
               (unsigned long long)blame[i / HOGS][i % HOGS], (unsigned long long)unheld[i / HOGS]);
    return 0;
}
