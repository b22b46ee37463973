/* The recorder's clock, which a program cannot replace with one that lies or takes a lock. */
#ifndef SPK_REPORT_CLOCK_H
#define SPK_REPORT_CLOCK_H

#include <stdint.h>

void spk_clock_start(void);

/* Monotonic nanoseconds. */
uint64_t spk_clock_now(void);

/* A cheaper count of unknown rate, from about one to five a nanosecond. CPUs may disagree on it. */
static inline uint64_t clock_ticks(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#else
    return 3 * spk_clock_now();
#endif
}

#endif
