/* For hard_scenes.c. A test builds it with its own names. */
#include <pthread.h>

#ifndef HOG
#define HOG  hog
#define LOCK lock
#endif

void enter(void (*keep_waiting)(void (*)(void)));

static pthread_mutex_t LOCK = PTHREAD_MUTEX_INITIALIZER;

static void victim(void)
{
    pthread_mutex_lock(&LOCK);
    pthread_mutex_unlock(&LOCK);
}

#ifdef SYMBOL
static void HOG(void (*keep_waiting)(void (*)(void))) __asm__(SYMBOL);
#endif

static void HOG(void (*keep_waiting)(void (*)(void)))
{
    pthread_mutex_lock(&LOCK);
    keep_waiting(victim);
    pthread_mutex_unlock(&LOCK);
}

void enter(void (*keep_waiting)(void (*)(void)))
{
    HOG(keep_waiting);
}
