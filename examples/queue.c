/* A bounded work queue: one lock, and a condition variable for each thing that can be awaited. */
#include <pthread.h>
#include <spinpark.h>
#include <stdio.h>

enum {
    WORKERS = 4,
    SLOTS = 16,
    JOBS = 20000,
    NO_MORE_JOBS = 0
};

static spinpark_t lock = SPINPARK_INIT;
static spinpark_cond_t has_room = SPINPARK_COND_INIT;
static spinpark_cond_t has_jobs = SPINPARK_COND_INIT;
static int slots[SLOTS];
static unsigned added, taken;

static void add_job(int job)
{
    spinpark_lock(&lock);
    while (added - taken == SLOTS)
        spinpark_cond_wait(&has_room, &lock);
    slots[added++ % SLOTS] = job;
    spinpark_unlock(&lock);
    spinpark_cond_signal(&has_jobs);
}

static int take_job(void)
{
    spinpark_lock(&lock);
    while (added == taken)
        spinpark_cond_wait(&has_jobs, &lock);
    const int job = slots[taken++ % SLOTS];
    spinpark_unlock(&lock);
    spinpark_cond_signal(&has_room);
    return job;
}

static void *work(void *own_sum)
{
    for (int job; (job = take_job()) != NO_MORE_JOBS;)
        *(long *)own_sum += job;
    return NULL;
}

int main(void)
{
    pthread_t workers[WORKERS];
    long sums[WORKERS] = {0};
    long total = 0;

    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, &sums[i]) != 0)
            return 1;
    for (int job = 1; job <= JOBS; job++)
        add_job(job);
    for (int i = 0; i < WORKERS; i++)
        add_job(NO_MORE_JOBS);
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(workers[i], NULL);
        total += sums[i];
    }

    printf("the jobs add up to %ld\n", total);
    return total != (long)JOBS * (JOBS + 1) / 2;
}
