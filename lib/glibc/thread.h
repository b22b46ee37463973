/* glibc's descriptor of a thread, of which spinpark needs only the id that its locks record. */
#ifndef SPK_GLIBC_THREAD_H
#define SPK_GLIBC_THREAD_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>

#define GLIBC_THREAD_WORDS 1024 /* more than a descriptor has */

/*
 * Which 32-bit word of a descriptor holds the id, or -1. A thread's CPU clock is named after that
 * id, so this asks for the clock of a descriptor whose words are numbered.
 */
static inline int glibc_thread_find_id(int (*get_clock)(pthread_t, clockid_t *))
{
    uint32_t numbered[GLIBC_THREAD_WORDS] __attribute__((aligned(64)));
    clockid_t clock = 0;

    for (uint32_t i = 0; i < GLIBC_THREAD_WORDS; i++)
        numbered[i] = i + 1;
    if (get_clock((pthread_t)numbered, &clock) != 0)
        return -1;
    const uint32_t word = (~(uint32_t)clock >> 3) - 1;
    return word < GLIBC_THREAD_WORDS ? (int)word : -1;
}

static inline const volatile uint32_t *glibc_thread_id_at(int word)
{
    return (const volatile uint32_t *)pthread_self() + word;
}

#endif
