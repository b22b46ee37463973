/* For a program to record, in which functions named hog_* keep those named victim_* waiting. */
#ifndef TESTS_STAGING_H
#define TESTS_STAGING_H

#include "tasks.h"
#include "timing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#define OWN_FRAME __attribute__((noinline))

static volatile int work;
static int own_tasks; /* its directory in /proc, which stays in reach after chroot() */

static void open_own_tasks(void)
{
    own_tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    CHECK(own_tasks >= 0);
}

static struct victim {
    void (*function)(void);
    pthread_t thread;
    int id;
} victims[3];
static size_t victim_count;

static void *run_victim(void *argument)
{
    struct victim *victim = argument;

    POST(victim->id, (int)syscall(SYS_gettid));
    victim->function();
    return NULL;
}

/* Asleep, or spinning for longer than it takes to reach the lock. */
static int is_waiting(const struct victim *victim)
{
    char text[256] = "";
    clockid_t clock;

    (void)snprintf(text, sizeof text, "%d/stat", PEEK(victim->id));
    const int fd = openat(own_tasks, text, O_RDONLY);
    CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    CHECK_EQUAL(pthread_getcpuclockid(victim->thread, &clock), 0);
    return strstr(text, ") S ") || clock_ns(clock) > MS(20);
}

static struct victim *start_victim(void (*function)(void))
{
    struct victim *victim = &victims[victim_count++];

    *victim = (struct victim){.function = function};
    victim->thread = start_thread(run_victim, victim);
    return victim;
}

static OWN_FRAME void keep_waiting(void (*function)(void))
{
    const struct victim *victim = start_victim(function);

    AWAIT(PEEK(victim->id) && is_waiting(victim));
    sleep_ns(MS(2));
}

static void join_victims(void)
{
    while (victim_count > 0)
        join_thread(victims[--victim_count].thread);
}

/* The hog's release is its last act, so the compiler makes it a jump. */
#define SCENE(name, lock, hog_takes, victim_takes, release)                                        \
    static OWN_FRAME void victim_##name(void)                                                      \
    {                                                                                              \
        victim_takes(lock);                                                                        \
        release(lock);                                                                             \
        work = __LINE__;                                                                           \
    }                                                                                              \
    static OWN_FRAME void hog_##name(void)                                                         \
    {                                                                                              \
        hog_takes(lock);                                                                           \
        keep_waiting(victim_##name);                                                               \
        release(lock);                                                                             \
    }                                                                                              \
    static void stage_##name(void)                                                                 \
    {                                                                                              \
        hog_##name();                                                                              \
        join_victims();                                                                            \
    }

struct step {
    const char *name;
    void (*run)(void);
};

static char **later_steps;

static void take_steps(const struct step *steps, size_t count, char **names)
{
    open_own_tasks();
    for (later_steps = names; *later_steps;) {
        const struct step *step = steps;
        while (strcmp(step->name, *later_steps) != 0)
            CHECK(++step < steps + count);
        later_steps++;
        step->run();
    }
}

#endif
