/*
 * usage: holds THREADS HOLD_NS computing|sleeping|seldom [SPINPARK]
 *
 * Threads take turns at one mutex. A tenth of their holds are hog()'s, and the rest are empty. With
 * "seldom", only one more thread calls hog(), and it rests for five times as long in between.
 * Without SPINPARK it runs until it is killed. With it, it has itself sampled, and prints its rate
 * while the sampler runs over its rate while that is suspended. The two alternate quickly, since a
 * virtual machine's speed drifts.
 */
#include "tasks.h"
#include "timing.h"

#include <string.h>

#define SLOT  MS(100)
#define PAIRS 50

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t hold;
static int sleeps;
static int is_seldom;
static volatile uint64_t rounds;

/* Work, and not time, so that a stop of the thread is a loss. A step takes about a nanosecond. */
static inline __attribute__((always_inline)) void compute(uint64_t steps)
{
    for (uint64_t value = 1; steps > 0; steps--)
        __asm__ volatile("" : "=r"(value) : "0"(value * value + 1));
}

static __attribute__((noinline)) void hog(void)
{
    pthread_mutex_lock(&mutex);
    if (sleeps)
        usleep((unsigned)(hold / 1000));
    else
        compute(hold);
    rounds++;
    pthread_mutex_unlock(&mutex);
    __asm__ volatile("");
}

static void *work(void *unused)
{
    for (;;) {
        hog();
        for (int i = 0; i < 9; i++) {
            compute(hold / 9);
            pthread_mutex_lock(&mutex);
            pthread_mutex_unlock(&mutex);
        }
    }
    return unused;
}

static void *pass_often(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
        sleep_ns(hold / 10);
    }
    return unused;
}

static void *hog_seldom(void *unused)
{
    for (;;) {
        hog();
        sleep_ns(5 * hold);
    }
    return unused;
}

static double rate_after(pid_t sampler, int signal_number)
{
    const uint64_t began = now_ns();
    const uint64_t before = rounds;

    CHECK_EQUAL(kill(sampler, signal_number), 0);
    sleep_ns(SLOT);
    return (double)(rounds - before) / (double)(now_ns() - began);
}

static pid_t start_sampler(const char *command)
{
    char own_id[16];

    (void)snprintf(own_id, sizeof own_id, "%d", (int)getpid());
    const pid_t sampler = fork_checked();
    if (sampler == 0) {
        CHECK_EQUAL(setpgid(0, 0), 0); /* an orphaned group would ignore SIGTSTP */
        execl(command, command, "record", "-o", "/dev/null", "-p", own_id, (char *)NULL);
        _exit(127);
    }
    return sampler;
}

int main(int count, char **arguments)
{
    CHECK(count == 4 || count == 5);
    hold = strtoull(arguments[2], NULL, 10);
    sleeps = strcmp(arguments[3], "sleeping") == 0;
    is_seldom = strcmp(arguments[3], "seldom") == 0;
    (void)prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0L, 0L, 0L);
    for (long i = strtol(arguments[1], NULL, 10); i > 0; i--)
        start_thread(is_seldom ? pass_often : work, NULL);
    if (is_seldom)
        start_thread(hog_seldom, NULL);
    if (count == 4)
        return pause();

    const pid_t sampler = start_sampler(arguments[4]);
    double plain = 0;
    double sampled = 0;

    sleep_ns(3 * SLOT);
    for (int pair = 0; pair < PAIRS; pair++) {
        plain += rate_after(sampler, SIGTSTP);
        sampled += rate_after(sampler, SIGCONT);
    }
    CHECK_EQUAL(kill(sampler, SIGINT), 0);
    join_process(sampler);
    printf("%.3f\n", sampled / plain);
    return 0;
}
