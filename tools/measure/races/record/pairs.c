/* Prints the nanoseconds that an uncontended lock and unlock take: pairs KIND */
#include "spinpark.h"
#include "tasks.h"
#include "timing.h"

#include <string.h>

#define PAIRS 20000
#define TURNS 40

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spinlock;
static spinpark_t native = SPINPARK_INIT;

#define DEFINE_TURN(name, lock, take, release)                                                     \
    static void name(void)                                                                         \
    {                                                                                              \
        for (int i = 0; i < PAIRS; i++) {                                                          \
            (void)take(&(lock));                                                                   \
            (void)release(&(lock));                                                                \
        }                                                                                          \
    }

DEFINE_TURN(use_mutex, mutex, pthread_mutex_lock, pthread_mutex_unlock)
DEFINE_TURN(use_reader, rwlock, pthread_rwlock_rdlock, pthread_rwlock_unlock)
DEFINE_TURN(use_writer, rwlock, pthread_rwlock_wrlock, pthread_rwlock_unlock)
DEFINE_TURN(use_spinlock, spinlock, pthread_spin_lock, pthread_spin_unlock)
DEFINE_TURN(use_native, native, spinpark_lock, spinpark_unlock)

static const struct kind {
    const char *name;
    void (*turn)(void);
} kinds[] = {
    {"mutex", use_mutex},       {"mutex-one-thread", use_mutex}, {"read-lock", use_reader},
    {"write-lock", use_writer}, {"spinlock", use_spinlock},      {"spinpark", use_native},
};

static void *do_nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    const struct kind *kind = kinds;
    uint64_t best = UINT64_MAX;

    CHECK(argc == 2);
    while (strcmp(kind->name, argv[1]) != 0)
        CHECK(++kind < kinds + COUNT_OF(kinds));
    CHECK_EQUAL(pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE), 0);
    if (!strstr(kind->name, "one-thread")) /* glibc leaves out the atomics until then */
        join_thread(start_thread(do_nothing, NULL));

    for (int turn = 0; turn < TURNS; turn++) {
        const uint64_t start = now_ns();
        kind->turn();
        const uint64_t length = now_ns() - start;
        best = length < best ? length : best;
    }
    printf("%.2f\n", (double)best / PAIRS);
    return 0;
}
