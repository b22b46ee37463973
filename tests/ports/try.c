/*
 * A first try on a new machine, in C99 and POSIX alone so that any vendor's compiler takes it.
 * With the rescue off, a lost wake-up is a hang, which the alarm ends.
 */
#include "spinpark.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define THREADS   8
#define PROCESSES 3
#define TURNS     5000

struct tally {
    spinpark_t lock;
    volatile long count;
};

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "FAILED: %s\n", what);
        _exit(1);
    }
}

static void *take_turns(void *argument)
{
    struct tally *tally = argument;
    for (int turn = 0; turn < TURNS; turn++) {
        spinpark_lock(&tally->lock);
        const long before = tally->count;
        if (turn % 1000 == 0) {
            const struct timespec long_enough_to_park_others = {0, 1000000};
            nanosleep(&long_enough_to_park_others, NULL);
        }
        tally->count = before + 1;
        spinpark_unlock(&tally->lock);
    }
    return NULL;
}

static void run_threads(struct tally *tally)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, take_turns, tally) == 0, "starting a thread");
    for (int i = 0; i < THREADS; i++)
        require(pthread_join(threads[i], NULL) == 0, "joining a thread");
}

static void try_processes(void)
{
    struct tally *tally =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(tally != MAP_FAILED, "mapping shared memory");
    require(spinpark_init(&tally->lock, SPINPARK_SHARED) == 0, "initialising a shared lock");

    for (int i = 0; i < PROCESSES; i++) {
        const pid_t child = fork();
        require(child >= 0, "forking");
        if (child == 0) {
            alarm(60);
            run_threads(tally);
            _exit(0);
        }
    }
    for (int i = 0, status = 0; i < PROCESSES; i++)
        require(wait(&status) > 0 && status == 0, "a child's run");
    require(tally->count == (long)PROCESSES * THREADS * TURNS, "exclusion between processes");
}

int main(void)
{
    static struct tally tally = {SPINPARK_INIT, 0};
    spinpark_stats_t stats;

    alarm(60);
    require(spinpark_set("SPINPARK_RESCUE_AFTER", "never") == 0, "turning the rescue off");
    try_processes();

    run_threads(&tally);
    require(tally.count == (long)THREADS * TURNS, "exclusion between threads");
    spinpark_stats(&stats, sizeof stats);
    require(stats.parks > 0 && stats.wakes > 0, "parking and waking");

    require(spinpark_trylock(&tally.lock) == 0, "trying an idle lock");
    require(spinpark_trylock(&tally.lock) == EBUSY, "trying a held lock");
    const uint64_t deadline = spinpark_now() + 20000000;
    require(spinpark_lock_until(&tally.lock, deadline) == ETIMEDOUT, "timing out");
    require(spinpark_now() >= deadline, "timing out no sooner than asked");

    puts("Threads, processes and timeouts work.");
    return 0;
}
