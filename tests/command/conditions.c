/*
 * Uses each function of a condition. A test builds it without libc's symbol versions, which binds
 * it to their first, and loads it into hard_scenes.c.
 */
#include <pthread.h>

void enter(void (*keep_waiting)(void (*)(void)));

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;

static void await(void)
{
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0, 0});
    pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
}

void enter(void (*keep_waiting)(void (*)(void)))
{
    pthread_cond_init(&condition, 0);
    for (int i = 0; i < 2; i++) {
        keep_waiting(await);
        pthread_mutex_lock(&mutex);
        (i ? pthread_cond_broadcast : pthread_cond_signal)(&condition);
        pthread_mutex_unlock(&mutex);
    }
}
