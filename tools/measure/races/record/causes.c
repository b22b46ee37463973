/*
 * usage: causes CAUSE [CURE]
 *
 * Threads share a lock whose holder has one fault, and then follow one piece of advice. It prints
 * the operations a second, and for how many percent of its long holds the holder was on a CPU.
 *
 *   asleep     moved     The holder sleeps.
 *   running    moved     The holder computes for long.
 *   preempted  fewer     On two CPUs, 16 threads keep the holder of a spinlock from running.
 *   brief      split, readers     Every thread takes the lock all the time, mostly to read.
 */
#include "draw.h"
#include "tasks.h"
#include "timing.h"

#include <sched.h>
#include <string.h>

#define OWN_FRAME    __attribute__((noinline))
#define MOST_THREADS 16
#define SHARDS       64
#define RUN_FOR      MS(600)

static struct shard {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
} __attribute__((aligned(128))) shards[SHARDS];

static pthread_spinlock_t spinlock;
static const char *cause;
static const char *cure = "";
static int is_over;
static uint64_t operations, held, ran;

static int is(const char *choice, const char *name)
{
    return strcmp(choice, name) == 0;
}

/* A step takes about a nanosecond. */
static OWN_FRAME void compute(unsigned steps)
{
    uint64_t state = steps;

    for (unsigned i = 0; i < steps; i++)
        (void)draw(&state, 2);
    __asm__ volatile("" : : "r"(state));
}

static OWN_FRAME void refresh(void)
{
    const int holds = !is(cure, "moved");

    if (holds)
        pthread_mutex_lock(&shards->mutex);
    const uint64_t began = now_ns();
    const uint64_t had_run = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (is(cause, "asleep"))
        sleep_ns(MS(3));
    else
        compute(3000000);
    ran += clock_ns(CLOCK_THREAD_CPUTIME_ID) - had_run;
    held += now_ns() - began;
    if (!holds)
        pthread_mutex_lock(&shards->mutex);
    CHECK_EQUAL(pthread_mutex_unlock(&shards->mutex), 0);
}

static void *keep_refreshing(void *unused)
{
    for (; !PEEK(is_over); sleep_ns(MS(1)))
        refresh();
    return unused;
}

static OWN_FRAME void look_up(struct shard *shard, unsigned steps, int shares, int writes)
{
    if (shares)
        (writes ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&shard->rwlock);
    else
        pthread_mutex_lock(&shard->mutex);
    compute(steps);
    CHECK_EQUAL(
        shares ? pthread_rwlock_unlock(&shard->rwlock) : pthread_mutex_unlock(&shard->mutex), 0);
}

static OWN_FRAME void count(unsigned steps)
{
    pthread_spin_lock(&spinlock);
    compute(steps);
    CHECK_EQUAL(pthread_spin_unlock(&spinlock), 0);
}

static void *keep_looking_up(void *seed)
{
    const int spins = is(cause, "preempted");
    const unsigned inside = spins ? 20000 : 500;
    const unsigned outside = spins ? 60000 : 300;
    const uint32_t shard_count = is(cure, "split") ? SHARDS : 1;
    const int shares = is(cure, "readers");
    uint64_t random = (uintptr_t)seed;
    uint64_t done = 0;

    for (; !PEEK(is_over); done++) {
        if (spins)
            count(inside);
        else
            look_up(&shards[draw(&random, shard_count)], inside, shares, done % 100 == 0);
        compute(outside);
    }
    __atomic_fetch_add(&operations, done, __ATOMIC_RELAXED);
    return NULL;
}

static void use_two_cpus(void)
{
    cpu_set_t cpus;

    CHECK_EQUAL(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    for (int cpu = 0; CPU_COUNT(&cpus) > 2; cpu++)
        CPU_CLR(cpu, &cpus);
    CHECK_EQUAL(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    size_t started = 0;

    CHECK(argc == 2 || argc == 3);
    CHECK_EQUAL(pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE), 0);
    use_two_cpus();
    cause = argv[1];
    cure = argc == 3 ? argv[2] : cure;

    const uint64_t began = now_ns();
    const int has_refresher = is(cause, "asleep") || is(cause, "running");
    const size_t readers = has_refresher ? 1 : is(cause, "brief") || *cure ? 2 : MOST_THREADS;
    if (has_refresher)
        threads[started++] = start_thread(keep_refreshing, NULL);
    for (size_t i = 0; i < readers; i++)
        threads[started++] = start_thread(keep_looking_up, &threads[i]);
    sleep_ns(RUN_FOR);
    POST(is_over, 1);
    while (started > 0)
        join_thread(threads[--started]);
    printf("%.0f %d\n", (double)operations * 1e9 / (double)(now_ns() - began),
           held ? (int)(100 * ran / held) : 0);
    return 0;
}
