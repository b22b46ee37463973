/* One thread on an inlined lock, against an inlined exchange and store, in paired rounds. */
#define SPINPARK_INLINE
#include <spinpark.h>

#include "common.h"

#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 201
#define TURNS  50000

static struct {
    spinpark_t lock;
    uint32_t spinlock;
    volatile uint64_t payload;
} slot __attribute__((aligned(64)));

#define RACER(name, lock, unlock)                                                                  \
    __attribute__((noinline, aligned(64))) static double name(uint64_t steps)                      \
    {                                                                                              \
        const uint64_t start = now();                                                              \
        for (int turn = 0; turn < TURNS; turn++) {                                                 \
            lock;                                                                                  \
            slot.payload = work(slot.payload, steps);                                              \
            unlock;                                                                                \
        }                                                                                          \
        return (double)(now() - start);                                                            \
    }

RACER(time_spinpark, spinpark_lock(&slot.lock), spinpark_unlock(&slot.lock))
RACER(time_spinlock, while (__atomic_exchange_n(&slot.spinlock, 1, __ATOMIC_ACQUIRE)) continue,
      __atomic_store_n(&slot.spinlock, 0, __ATOMIC_RELEASE))

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median_ratio(unsigned sharing, uint64_t steps)
{
    double ratios[ROUNDS];

    spinpark_init(&slot.lock, sharing);
    for (int round = 0; round < ROUNDS; round++) {
        const double before = round % 2 ? time_spinlock(steps) : 0;
        const double ours = time_spinpark(steps);
        ratios[round] = (round % 2 ? before : time_spinlock(steps)) / ours;
    }
    qsort(ratios, ROUNDS, sizeof *ratios, ascending);
    return ratios[ROUNDS / 2];
}

int main(void)
{
    const uint64_t speed = steps_per_microsecond();

    puts("\n### Inlined\n\nOne thread's rate, against an inlined exchange and store.\n\n"
         "| hold | private | shared |\n|---|---|---|");
    for (uint64_t hold = 0; hold <= 10; hold += 10) {
        const uint64_t steps = (hold * speed + 500) / 1000;
        printf("| %u ns | %.3f |", (unsigned)hold, median_ratio(0, steps));
        printf(" %.3f |\n", median_ratio(SPINPARK_SHARED, steps));
    }
    return 0;
}
