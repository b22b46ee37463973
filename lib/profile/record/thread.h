/* The calling thread's id, without the system call that a seccomp filter might forbid. */
#ifndef SPK_PROFILE_THREAD_H
#define SPK_PROFILE_THREAD_H

#include <pthread.h>
#include <stdint.h>
#include <time.h>

/* Linux makes a thread's CPU clock from the complement of its id, which libc has at hand. */
static inline uint32_t own_thread(void)
{
    clockid_t clock = -1;

    (void)pthread_getcpuclockid(pthread_self(), &clock);
    return ~(uint32_t)clock >> 3;
}

#endif
