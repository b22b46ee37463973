/*
 * Short phases of work between barriers: barriers THREADS PHASES
 *
 * The barrier is a mutex and a condition, since pthread_barrier_t would use no mutex at all.
 */
#include "check.h"

#include <pthread.h>

#define MOST_THREADS    64
#define STEPS_PER_PHASE 2000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_arrived = PTHREAD_COND_INITIALIZER;
static unsigned long threads, phases, arrivals;

static void finish_phase(unsigned long phase)
{
    pthread_mutex_lock(&mutex);
    CHECK_EQUAL(arrivals / threads, phase);
    if (++arrivals % threads == 0)
        pthread_cond_broadcast(&all_arrived);
    while (arrivals / threads == phase)
        pthread_cond_wait(&all_arrived, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void *work(void *unused)
{
    unsigned state = 1;

    for (unsigned long phase = 0; phase < phases; phase++) {
        for (int step = 0; step < STEPS_PER_PHASE; step++) {
            state = state * 69069 + 1;
            __asm__ __volatile__("" : "+r"(state));
        }
        finish_phase(phase);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t workers[MOST_THREADS];
    const unsigned long count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;

    CHECK(count > 0 && count <= MOST_THREADS);
    threads = count;
    phases = strtoul(argv[2], NULL, 10);
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(pthread_create(&workers[i], NULL, work, NULL), 0);
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(pthread_join(workers[i], NULL), 0);
    CHECK_EQUAL(arrivals, threads * phases);
    return 0;
}
