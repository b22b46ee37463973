/* The process's totals, behind spinpark_stats(). Only contended paths count anything. */
#ifndef SPK_COUNTERS_H
#define SPK_COUNTERS_H

enum counter {
    COUNT_SPIN_WINS,
    COUNT_PARKED_WINS,
    COUNT_PARKS,
    COUNT_WAKES,
    COUNT_RESCUES,
    COUNT_TIMEOUTS,
    COUNTERS
};

void spk_count(enum counter counter);

void spk_counters_after_fork(void);

#endif
