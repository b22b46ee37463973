/* A pool that gets a small job each millisecond: idle_pool WORKERS JOBS */
#include "tasks.h"
#include "timing.h"

#include <stdbool.h>

#define MOST_WORKERS 64

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;
static unsigned long posted, taken;
static bool is_closed;

static void *work(void *unused)
{
    pthread_mutex_lock(&mutex);
    while (taken < posted || !is_closed) {
        if (taken == posted) {
            pthread_cond_wait(&has_job, &mutex);
            continue;
        }
        taken++;
        pthread_mutex_unlock(&mutex);
        burn_ns(US(2));
        pthread_mutex_lock(&mutex);
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t workers[MOST_WORKERS];
    const unsigned long count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;

    CHECK(count > 0 && count <= MOST_WORKERS);
    const unsigned long jobs = strtoul(argv[2], NULL, 10);
    for (size_t i = 0; i < count; i++)
        workers[i] = start_thread(work, NULL);
    for (unsigned long i = 0; i <= jobs; i++) {
        sleep_ns(MS(1));
        pthread_mutex_lock(&mutex);
        is_closed = i == jobs;
        posted += !is_closed;
        pthread_mutex_unlock(&mutex);
        is_closed ? pthread_cond_broadcast(&has_job) : pthread_cond_signal(&has_job);
    }
    for (size_t i = 0; i < count; i++)
        join_thread(workers[i]);
    CHECK_EQUAL(taken, jobs);
    return 0;
}
