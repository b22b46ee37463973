/*
 * An ordinary spinlock program for the scripts, which does as each of its arguments says in turn.
 * It is built for the preload, and with spinpark_pthread.h for linking.
 */
#include "steps.h"
#include "tasks.h"
#include "timing.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

#define THREADS 3

static pthread_spinlock_t lock;
static long guarded;
static long unguarded;

static void *take_turns(void *races)
{
    for (int turn = 0; turn < 20; turn++) {
        if (turn % 4 != 0)
            pthread_spin_lock(&lock);
        else if (pthread_spin_trylock(&lock) != 0)
            continue;
        guarded++;
        if (turn % 2)
            sleep_ns(US(200));
        pthread_spin_unlock(&lock);
        if (races)
            unguarded++;
    }
    return NULL;
}

/* One long hold, for which the others sleep, and then short ones. */
static void run_threads(void *races)
{
    pthread_t threads[THREADS];

    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(take_turns, races);
    sleep_ns(MS(100));
    guarded++;
    pthread_spin_unlock(&lock);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    CHECK(guarded > THREADS);
    pthread_spin_destroy(&lock);
}

static void contend(void)
{
    run_threads(NULL);
}

static void race(void)
{
    run_threads(&unguarded);
}

struct object {
    pthread_spinlock_t lock;
    int references;
};

static void *drop_reference(void *argument)
{
    struct object *object = argument;

    pthread_spin_lock(&object->lock);
    const int left = --object->references;
    sleep_ns(MS(1));
    pthread_spin_unlock(&object->lock);
    if (left == 0) {
        pthread_spin_destroy(&object->lock);
        free(object);
    }
    return NULL;
}

/* Each lock is freed by its last user, while the one before may still be in its unlock call. */
static void share_objects(void)
{
    for (int round = 0; round < 3; round++) {
        struct object *object = malloc(sizeof *object);
        CHECK(object);
        pthread_spin_init(&object->lock, PTHREAD_PROCESS_PRIVATE);
        object->references = 2;
        const pthread_t thread = start_thread(drop_reference, object);
        drop_reference(object);
        join_thread(thread);
    }
}

/* Ends only by STUCK_ACTION=abort. */
static void get_stuck(void)
{
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    pthread_spin_lock(&lock);
}

static void close_stderr(void)
{
    CHECK_EQUAL(close(STDERR_FILENO), 0);
}

static void open_data(void)
{
    CHECK_EQUAL(open("data", O_WRONLY | O_CREAT | O_TRUNC, 0644), STDERR_FILENO);
}

/* Whatever number the library kept, it is now the data file's. */
static void cover_descriptors(void)
{
    const int data = open("data", O_WRONLY | O_CREAT, 0644);
    for (int fd = 3; fd < 1024; fd++)
        (void)dup2(data, fd);
}

static void count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    printf("%d\n", count);
}

static void set_by_call(void)
{
    int (*set)(const char *, const char *) =
        __extension__(int (*)(const char *, const char *)) dlsym(RTLD_DEFAULT, "spinpark_set");
    CHECK(set && set("STUCK_AFTER", "5ms") == 0);
}

static void go_on_in_child(void)
{
    const pid_t child = fork_checked();
    if (child != 0)
        exit(await_exit(child));
}

/* Lives on, without the streams that it was given, until the script opens the FIFO "end". */
static void daemonise(void)
{
    const pid_t child = fork();

    CHECK(child >= 0);
    if (child > 0)
        exit(0);
    alarm(60);
    CHECK(close(STDOUT_FILENO) == 0 && close(STDERR_FILENO) == 0);
    _Exit(open("end", O_RDONLY) < 0);
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"contend", contend},
        {"race", race},
        {"share-objects", share_objects},
        {"get-stuck", get_stuck},
        {"close-stderr", close_stderr},
        {"open-data", open_data},
        {"cover-descriptors", cover_descriptors},
        {"count-descriptors", count_descriptors},
        {"set-by-call", set_by_call},
        {"fork", go_on_in_child},
        {"daemonise", daemonise},
    };

    CHECK(argc > 0);
    run_steps(steps, COUNT_OF(steps), argv + 1);
    return 0;
}
