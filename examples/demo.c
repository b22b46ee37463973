/*
 * An ordinary program: threads take turns at a pthread spinlock. It knows nothing of spinpark.
 * Prints operations per second, CPU nanoseconds per operation, and the worst wait in milliseconds.
 */
#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST_THREADS 1024
#define RUN_SECONDS  0.3

static pthread_spinlock_t lock;
static pthread_barrier_t start;
static unsigned long long total, state; /* guarded by the lock */

static struct worker {
    pthread_t thread;
    unsigned long long operations, result;
    double worst_wait;
} workers[MOST_THREADS];

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static unsigned long long compute(unsigned long long value, int steps)
{
    for (int i = 0; i < steps; i++)
        value = (value ^ (value >> 29)) * 6364136223846793005U + 1;
    return value;
}

static double deadline;

static void *work(void *argument)
{
    struct worker mine = {0};
    pthread_barrier_wait(&start);
    double asked = seconds_on(CLOCK_MONOTONIC);
    while (asked < deadline) {
        pthread_spin_lock(&lock);
        const double wait = seconds_on(CLOCK_MONOTONIC) - asked;
        state = compute(state, 50);
        total++;
        pthread_spin_unlock(&lock);

        if (wait > mine.worst_wait)
            mine.worst_wait = wait;
        mine.result = compute(mine.result, 200);
        mine.operations++;
        asked = seconds_on(CLOCK_MONOTONIC);
    }
    struct worker *self = argument;
    self->operations = mine.operations;
    self->result = mine.result;
    self->worst_wait = mine.worst_wait;
    return NULL;
}

int main(int argc, char **argv)
{
    const long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS) {
        fprintf(stderr, "usage: demo THREADS, from 1 to %d\n", MOST_THREADS);
        return 2;
    }
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&start, NULL, (unsigned)threads + 1);
    for (long i = 0; i < threads; i++) {
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            fprintf(stderr, "demo: cannot start thread %ld\n", i + 1);
            return 1;
        }
    }

    const double began = seconds_on(CLOCK_MONOTONIC);
    const double cpu_before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    deadline = began + RUN_SECONDS;
    pthread_barrier_wait(&start);
    unsigned long long operations = 0;
    double worst_wait = 0;
    for (long i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        operations += workers[i].operations;
        if (workers[i].worst_wait > worst_wait)
            worst_wait = workers[i].worst_wait;
    }
    const double elapsed = seconds_on(CLOCK_MONOTONIC) - began;
    const double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;

    if (operations != total) {
        fprintf(stderr, "demo: %llu operations, but %llu under the lock\n", operations, total);
        return 1;
    }
    printf("%.0f %.0f %.3f\n", (double)total / elapsed, cpu * 1e9 / (double)total,
           worst_wait * 1e3);
    return 0;
}
