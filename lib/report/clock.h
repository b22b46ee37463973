/* The recorder's clock, which a program cannot replace with one that lies or takes a lock. */
#ifndef SPK_REPORT_CLOCK_H
#define SPK_REPORT_CLOCK_H

#include <stdint.h>

void spk_clock_start(void);

/* Monotonic nanoseconds. */
uint64_t spk_clock_now(void);

#endif
