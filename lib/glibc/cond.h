/*
 * glibc's pthread_cond_t. Version 2.41 rewrote it and moved its fields, and distributions have
 * brought the new algorithm to older versions with the old layout. So this relies on one word only,
 * which means the same in all of them, and finds at run time where that lies:
 *
 *    31                  3       2           1          0
 *   +---------------------+------------+-----------+--------+
 *   |       waiters       | destroying | monotonic | shared |      __wrefs
 *   +---------------------+------------+-----------+--------+
 *
 * A waiter counts itself before it releases the mutex, and until it has woken. The futexes on which
 * waiters sleep are the two words that follow.
 */
#ifndef SPK_GLIBC_COND_H
#define SPK_GLIBC_COND_H

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define GLIBC_COND_SHARED    1U
#define GLIBC_COND_MONOTONIC 2U
#define GLIBC_ONE_WAITER     8U

/* What glibc's own wait uses. Unlike pthread_cleanup_push(), it also acts on a longjmp(). */
void glibc_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                        void *argument) __asm__("_pthread_cleanup_push");
void glibc_cleanup_pop(struct _pthread_cleanup_buffer *buffer,
                       int runs) __asm__("_pthread_cleanup_pop");

/* Which of a condition's 32-bit words that is in this process, or -1 for an unknown layout. */
static inline int glibc_cond_find_waiters(void)
{
    uint32_t words[sizeof(pthread_cond_t) / sizeof(uint32_t)];
    pthread_condattr_t attributes;
    pthread_cond_t probe;
    int found = -1;

    if (pthread_condattr_init(&attributes) != 0 ||
        pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED) != 0 ||
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) != 0 ||
        pthread_cond_init(&probe, &attributes) != 0)
        return -1;
    memcpy(words, &probe, sizeof words);
    for (int i = 0; i < (int)(sizeof words / sizeof *words); i++) {
        if (words[i] == (GLIBC_COND_SHARED | GLIBC_COND_MONOTONIC) && found < 0)
            found = i;
        else if (words[i])
            return -1;
    }
    return found;
}

#endif
