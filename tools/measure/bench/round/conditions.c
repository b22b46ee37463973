/* Where and after what a round runs: CPUs, quota, priority, hogs, and waiters that vanished. */
#include "round.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static cpu_set_t allowed;

void skip(const char *reason)
{
    puts(reason);
    exit(EXIT_SKIP);
}

void die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool take_real_time_priority(int priority)
{
    const struct sched_param parameters = {.sched_priority = priority};
    return pthread_setschedparam(pthread_self(), SCHED_FIFO, &parameters) == 0;
}

void pin_worker(unsigned index)
{
    unsigned to_pass = index % (unsigned)CPU_COUNT(&allowed);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &allowed) || to_pass-- > 0)
        cpu++;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        err(EXIT_FAILURE, "sched_setaffinity");
}

void unpin_worker(void)
{
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static void keep_one_cpu(void)
{
    pin_worker(0);
    sched_getaffinity(0, sizeof allowed, &allowed);
}

static bool write_control(const char *group, const char *name, const char *text)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "r+");
    if (!file)
        return false;
    fputs(text, file);
    return fclose(file) == 0;
}

/* The period is short so that a round spans many. Version 2 of control groups, or version 1. */
static void enter_quota(void)
{
    const char *group = getenv("BENCH_CGROUP");
    if (!group)
        skip("BENCH_CGROUP does not name a spare control group");
    const bool limited = write_control(group, "cpu.max", "10000 20000") ||
                         (write_control(group, "cpu.cfs_period_us", "20000") &&
                          write_control(group, "cpu.cfs_quota_us", "10000"));
    if (!limited || !write_control(group, "cgroup.procs", "0"))
        skip("not permitted to set a CPU quota in BENCH_CGROUP");
}

void confine_before_loading(const struct cell *cell)
{
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (cell->options & ONE_CPU)
        keep_one_cpu();
    if (cell->options & QUOTA)
        enter_quota();
}

void confine_after_loading(const struct cell *cell)
{
    if (cell->options & ONE_CPU_LATE)
        keep_one_cpu();
}

static pid_t hogs[CPU_SETSIZE];

void start_hogs(void)
{
    for (int i = 0; i < CPU_COUNT(&allowed); i++) {
        hogs[i] = fork();
        if (hogs[i] < 0)
            err(EXIT_FAILURE, "cannot start a hog");
        if (hogs[i] == 0) {
            die_with_parent();
            pin_worker((unsigned)i);
            work(0, UINT64_MAX);
            _exit(EXIT_SUCCESS);
        }
    }
}

void end_hogs(void)
{
    for (size_t i = 0; i < COUNT(hogs) && hogs[i]; i++)
        kill(hogs[i], SIGKILL);
}

static void *wait_in_vain(void *argument)
{
    struct round *round = argument;
    /* NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous): the case at hand */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    round->peer.lock(round->slots->lock);
    return NULL;
}

static void continue_in_child(const pthread_t *waiters, size_t count)
{
    const pid_t child = fork();
    if (child < 0)
        err(EXIT_FAILURE, "fork");
    if (child == 0) {
        die_with_parent();
        return;
    }
    /* Left alone, the parent's waiters could spin on beside the measurement. */
    for (size_t i = 0; i < count; i++)
        pthread_cancel(waiters[i]);
    int status = 0;
    waitpid(child, &status, 0);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

void lose_waiters(struct round *round)
{
    pthread_t waiters[4];
    round->peer.lock(round->slots->lock);
    for (size_t i = 0; i < COUNT(waiters); i++)
        if (pthread_create(&waiters[i], NULL, wait_in_vain, round) != 0)
            errx(EXIT_FAILURE, "cannot start a waiter");
    nap(5000000);
    if (round->cell.options & FORKED) {
        continue_in_child(waiters, COUNT(waiters));
    } else {
        for (size_t i = 0; i < COUNT(waiters); i++) {
            pthread_cancel(waiters[i]);
            pthread_join(waiters[i], NULL);
        }
    }
    round->peer.unlock(round->slots->lock);
}
