/*
 * A program to record: scenes STEP...
 *
 * A step either stages waits for a lock, in which a function named hog_* keeps one named victim_*
 * waiting, or does something to the process.
 */
#include "spinpark.h"
#include "staging.h"

#include <sched.h>
#include <sys/resource.h>

#define NOBODY 65534

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t the_spinlock;
static spinpark_t the_native = SPINPARK_INIT;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t *heap_mutex;
static union shared_lock {
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;
    pthread_spinlock_t spinlock;
    spinpark_t native;
} * shared;

/* ---- Scenes ---- */

/* Wrappers whose names give nothing away. */
static OWN_FRAME void begin(pthread_mutex_t *mutex)
{
    CHECK_EQUAL(pthread_mutex_lock(mutex), 0);
}

static OWN_FRAME void end(pthread_mutex_t *mutex)
{
    CHECK_EQUAL(pthread_mutex_unlock(mutex), 0);
}

static OWN_FRAME void table_lock(pthread_mutex_t *mutex)
{
    CHECK(pthread_mutex_lock(mutex) == 0);
}

static OWN_FRAME void table_unlock(pthread_mutex_t *mutex)
{
    CHECK(pthread_mutex_unlock(mutex) == 0);
}

SCENE(mutex, &the_mutex, pthread_mutex_lock, pthread_mutex_lock, pthread_mutex_unlock)
SCENE(writer, &the_rwlock, pthread_rwlock_wrlock, pthread_rwlock_rdlock, pthread_rwlock_unlock)
SCENE(reader, &the_rwlock, pthread_rwlock_rdlock, pthread_rwlock_wrlock, pthread_rwlock_unlock)
SCENE(spinlock, &the_spinlock, pthread_spin_lock, pthread_spin_lock, pthread_spin_unlock)
SCENE(native, &the_native, spinpark_lock, spinpark_lock, spinpark_unlock)
SCENE(heap, heap_mutex, pthread_mutex_lock, pthread_mutex_lock, pthread_mutex_unlock)
SCENE(wrapped, &the_mutex, table_lock, table_lock, table_unlock)
SCENE(first, &the_mutex, begin, begin, end)
SCENE(second, &the_mutex, begin, begin, end)

static OWN_FRAME void make_heap_mutex(void)
{
    heap_mutex = malloc(sizeof(pthread_mutex_t));
    CHECK(heap_mutex && pthread_mutex_init(heap_mutex, NULL) == 0);
}

static void destroy_heap_mutex(void)
{
    CHECK_EQUAL(pthread_mutex_destroy(heap_mutex), 0);
}

/* Returns once a thread of the child is waiting. */
static OWN_FRAME pid_t keep_child_waiting(void (*function)(void))
{
    int *is_kept = shared_memory(sizeof *is_kept);
    const pid_t child = fork_checked();

    if (child == 0) {
        open_own_tasks();
        keep_waiting(function);
        POST(*is_kept, 1);
        join_victims();
        _Exit(0);
    }
    AWAIT(PEEK(*is_kept));
    return child;
}

static int init_shared_mutex(pthread_mutex_t *mutex, int pshared)
{
    pthread_mutexattr_t how;
    return pthread_mutexattr_init(&how) || pthread_mutexattr_setpshared(&how, pshared) ||
           pthread_mutex_init(mutex, &how);
}

static int init_shared_rwlock(pthread_rwlock_t *lock, int pshared)
{
    pthread_rwlockattr_t how;
    return pthread_rwlockattr_init(&how) || pthread_rwlockattr_setpshared(&how, pshared) ||
           pthread_rwlock_init(lock, &how);
}

/* The hog's process never waits, and is the only one to see the lock destroyed. */
#define SHARED_SCENE(name, init, flag, take, release, destroy)                                     \
    static OWN_FRAME void victim_shared_##name(void)                                               \
    {                                                                                              \
        take(&shared->name);                                                                       \
        release(&shared->name);                                                                    \
        work = __LINE__;                                                                           \
    }                                                                                              \
    static OWN_FRAME void hog_shared_##name(void)                                                  \
    {                                                                                              \
        shared = shared_memory(sizeof *shared);                                                    \
        CHECK_EQUAL(init(&shared->name, flag), 0);                                                 \
        take(&shared->name);                                                                       \
        const pid_t child = keep_child_waiting(victim_shared_##name);                              \
        release(&shared->name);                                                                    \
        join_process(child);                                                                       \
        CHECK_EQUAL(destroy(&shared->name), 0);                                                    \
    }

SHARED_SCENE(mutex, init_shared_mutex, PTHREAD_PROCESS_SHARED, pthread_mutex_lock,
             pthread_mutex_unlock, pthread_mutex_destroy)
SHARED_SCENE(rwlock, init_shared_rwlock, PTHREAD_PROCESS_SHARED, pthread_rwlock_wrlock,
             pthread_rwlock_unlock, pthread_rwlock_destroy)
SHARED_SCENE(spinlock, pthread_spin_init, PTHREAD_PROCESS_SHARED, pthread_spin_lock,
             pthread_spin_unlock, pthread_spin_destroy)
SHARED_SCENE(native, spinpark_init, SPINPARK_SHARED, spinpark_lock, spinpark_unlock,
             spinpark_destroy)

/* The parent releases its own copy of a private lock while the child's copy has a waiter. */
static OWN_FRAME void stage_bystander(void)
{
    int *step = shared_memory(sizeof *step);
    const pid_t child = fork_checked();

    begin(heap_mutex);
    if (child == 0) {
        open_own_tasks();
        keep_waiting(victim_heap);
        POST(*step, 1);
        AWAIT(PEEK(*step) == 2);
        end(heap_mutex);
        join_victims();
        _Exit(0);
    }
    AWAIT(PEEK(*step) == 1);
    end(heap_mutex);
    POST(*step, 2);
    join_process(child);
}

/* It is a thread's own function, so no direct call names it. */
static void *hog_thread(void *unused)
{
    pthread_mutex_lock(&the_mutex);
    keep_waiting(victim_mutex);
    (void)unused;
    return (void *)(intptr_t)pthread_mutex_unlock(&the_mutex);
}

static void stage_thread(void)
{
    join_thread(start_thread(hog_thread, NULL));
    join_victims();
}

/* Each victim but the first gets the lock from another victim. */
static OWN_FRAME void hog_queue(void)
{
    begin(&the_mutex);
    for (size_t i = 0; i < COUNT_OF(victims); i++)
        keep_waiting(victim_mutex);
    sleep_ns(MS(300));
    CHECK_EQUAL(pthread_mutex_unlock(&the_mutex), 0);
    join_victims();
}

static OWN_FRAME void hog_condition(void)
{
    const struct timespec long_ago = {0, 0};

    begin(&the_mutex);
    keep_waiting(victim_mutex);
    sleep_ns(MS(300));
    CHECK_EQUAL(pthread_cond_timedwait(&condition, &the_mutex, &long_ago), ETIMEDOUT);
    end(&the_mutex);
    join_victims();
}

static void *victim_timeouts(void *unused)
{
    const struct timespec long_ago = {0, 0};

    for (int i = 0; i < 5000; i++)
        CHECK_EQUAL(pthread_mutex_timedlock(&the_mutex, &long_ago), ETIMEDOUT);
    return unused;
}

/* Every waiter has given up by the time of the release. */
static OWN_FRAME void hog_timeouts(void)
{
    pthread_t threads[4];

    begin(&the_mutex);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(victim_timeouts, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(pthread_mutex_unlock(&the_mutex), 0);
}

/* Makes the lock a busy one, whose releases are no longer all charged. */
static void stage_bustle(void)
{
    for (int i = 0; i < 300; i++) {
        begin(&the_mutex);
        CHECK_EQUAL(pthread_mutex_timedlock(&the_mutex, &(struct timespec){0, 0}), ETIMEDOUT);
        end(&the_mutex);
    }
}

static pthread_mutex_t *fresh_mutex;
static int at_the_gate;

static OWN_FRAME void victim_stampede(void)
{
    __atomic_fetch_add(&at_the_gate, 1, __ATOMIC_SEQ_CST);
    while (PEEK(at_the_gate) < 2)
        (void)sched_yield();
    begin(fresh_mutex);
    end(fresh_mutex);
}

/* Each lock's first two waits begin at the same moment. */
static OWN_FRAME void hog_stampede(void)
{
    static pthread_mutex_t mutexes[400];

    for (fresh_mutex = mutexes; fresh_mutex < mutexes + COUNT_OF(mutexes); fresh_mutex++) {
        at_the_gate = 0;
        CHECK_EQUAL(pthread_mutex_init(fresh_mutex, NULL), 0);
        begin(fresh_mutex);
        const struct victim *first = start_victim(victim_stampede);
        const struct victim *second = start_victim(victim_stampede);
        AWAIT(PEEK(at_the_gate) == 2 && is_waiting(first) && is_waiting(second));
        end(fresh_mutex);
        join_victims();
    }
}

/* ---- What happens to the process ---- */

/* The later steps run in three children, one after another, and then in the parent. */
static void fork_workers(void)
{
    for (int i = 0; i < 3; i++) {
        const pid_t child = fork_checked();
        if (child == 0) {
            open_own_tasks();
            return;
        }
        join_process(child);
    }
}

static void become_daemon(void)
{
    const pid_t parent = getpid();

    if (fork_checked() != 0)
        _Exit(7);
    CHECK(setsid() > 0);
    AWAIT(getppid() != parent);
    for (int fd = 0; fd < 1024; fd++)
        (void)close(fd);
    open_own_tasks();
}

static void confine(void)
{
    if (chroot(".") != 0)
        skip("needs root");
}

static void drop_privileges(void)
{
    if (setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
        skip("needs root");
}

static void execute_again(void)
{
    for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
        (void)close(fd);
    CHECK_EQUAL(execv(program_invocation_name, later_steps - 1), 0);
}

static void be_killed(void)
{
    (void)raise(SIGKILL);
}

static void crash(void)
{
    CHECK_EQUAL(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}), 0);
    (void)raise(SIGSEGV);
}

static void ignore_termination(void)
{
    handle_signal(SIGTERM, SIG_IGN);
}

/* Until the test removes the file "ready", which holds the process id. */
static void go_on(void)
{
    FILE *file = fopen("starting", "w");

    CHECK(file && fprintf(file, "%d\n", (int)getpid()) > 0 && fclose(file) == 0);
    CHECK_EQUAL(rename("starting", "ready"), 0);
    for (alarm(50); access("ready", F_OK) == 0; sleep_ns(MS(5)))
        stage_writer();
}

/* Overwrites the start of each page of the recording with bytes of every size. */
static void scribble(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    uint64_t random = 1;

    while (fgets(line, sizeof line, maps) && !strstr(line, "spinpark-recording"))
        continue;
    CHECK(!feof(maps));

    char *dash = NULL;
    const uintptr_t start = (uintptr_t)strtoull(line, &dash, 16);
    for (uintptr_t page = start; page < strtoull(dash + 1, NULL, 16); page += 4096) {
        for (uint32_t *word = (uint32_t *)page; word < (uint32_t *)page + 256; word++) {
            random = random * UINT64_C(6364136223846793005) + 1;
            *word = (uint32_t)(random >> 32) >> (random >> 27 & 31);
        }
    }
}

static const struct step steps[] = {
    {"mutex", stage_mutex},
    {"writer", stage_writer},
    {"reader", stage_reader},
    {"spinlock", stage_spinlock},
    {"native", stage_native},
    {"wrapped", stage_wrapped},
    {"first", stage_first},
    {"second", stage_second},
    {"thread", stage_thread},
    {"queue", hog_queue},
    {"condition", hog_condition},
    {"timeouts", hog_timeouts},
    {"bustle", stage_bustle},
    {"stampede", hog_stampede},
    {"make", make_heap_mutex},
    {"heap", stage_heap},
    {"destroy", destroy_heap_mutex},
    {"shared_mutex", hog_shared_mutex},
    {"shared_rwlock", hog_shared_rwlock},
    {"shared_spinlock", hog_shared_spinlock},
    {"shared_native", hog_shared_native},
    {"bystander", stage_bystander},
    {"fork", fork_workers},
    {"daemon", become_daemon},
    {"chroot", confine},
    {"setuid", drop_privileges},
    {"exec", execute_again},
    {"kill", be_killed},
    {"crash", crash},
    {"ignore", ignore_termination},
    {"go-on", go_on},
    {"scribble", scribble},
};

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    CHECK_EQUAL(pthread_spin_init(&the_spinlock, PTHREAD_PROCESS_PRIVATE), 0);
    take_steps(steps, COUNT_OF(steps), argv + 1);
    return 0;
}
