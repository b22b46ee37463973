/* PostgreSQL's policy: spin, then sleep in select(), and nobody wakes the sleeper. */
#include "peer.h"

#include <stdint.h>
#include <sys/select.h>

enum {
    FEWEST_SPINS = 10,
    MOST_SPINS = 1000,
    SPINS_GAINED = 100,
    FIRST_SLEEP_US = 1000,
    LONGEST_SLEEP_US = 1000000
};

/* Each of PostgreSQL's contenders is a process, and learns alone. */
static __thread int spins_per_sleep __attribute__((tls_model("initial-exec"))) = 100;
static __thread uint64_t dice __attribute__((tls_model("initial-exec")));

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Grows by a random factor of 1 to 2, and wraps. */
static long next_sleep(long microseconds)
{
    dice = dice * 6364136223846793005U + ((uintptr_t)&dice | 1);
    microseconds += (long)((dice >> 33) % (uint64_t)microseconds);
    return microseconds > LONGEST_SLEEP_US ? FIRST_SLEEP_US : microseconds;
}

static __attribute__((noinline)) void wait_for(void *lock)
{
    char *held = lock;
    long sleep_us = 0;
    int spins = 0;
    while (__atomic_load_n(held, __ATOMIC_RELAXED) ||
           __atomic_test_and_set(held, __ATOMIC_ACQUIRE)) {
        relax();
        if (++spins < spins_per_sleep)
            continue;
        spins = 0;
        sleep_us = sleep_us ? next_sleep(sleep_us) : FIRST_SLEEP_US;
        struct timeval delay = {sleep_us / 1000000, sleep_us % 1000000};
        select(0, 0, 0, 0, &delay);
    }
    spins_per_sleep += sleep_us ? -1 : SPINS_GAINED;
    if (spins_per_sleep < FEWEST_SPINS)
        spins_per_sleep = FEWEST_SPINS;
    if (spins_per_sleep > MOST_SPINS)
        spins_per_sleep = MOST_SPINS;
}

static bool init(void *lock, bool between_processes)
{
    (void)lock;
    (void)between_processes;
    return true;
}

static void acquire(void *lock)
{
    if (__atomic_test_and_set((char *)lock, __ATOMIC_ACQUIRE))
        wait_for(lock);
}

static void release(void *lock)
{
    __atomic_clear((char *)lock, __ATOMIC_RELEASE);
}

const struct peer peer = {init, acquire, release, false};
