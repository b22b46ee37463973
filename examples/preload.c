/* Replace pthread spinlocks: an ordinary program, which knows nothing of spinpark. */
#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <stdio.h>
#include <time.h>

static pthread_spinlock_t lock;
static pthread_barrier_t started;
static const char *news = "nothing yet";

static void *reader(void *heard)
{
    pthread_barrier_wait(&started);
    pthread_spin_lock(&lock); /* libc burns a CPU here for the whole nap */
    *(const char **)heard = news;
    pthread_spin_unlock(&lock);
    return NULL;
}

int main(void)
{
    const struct timespec nap = {0, 200000000};
    const char *heard = NULL;
    pthread_t thread;

    pthread_barrier_init(&started, NULL, 2);
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    if (pthread_create(&thread, NULL, reader, (void *)&heard) != 0)
        return 1;
    pthread_barrier_wait(&started);
    nanosleep(&nap, NULL);
    news = "the holder woke";
    pthread_spin_unlock(&lock);
    pthread_join(thread, NULL);

    printf("%s; waiting for it took %.0f ms of CPU\n", heard,
           1e3 * (double)clock() / CLOCKS_PER_SEC);
    return heard != news;
}
