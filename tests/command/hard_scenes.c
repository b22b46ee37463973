/* A program to record, whose culprits are easy to mistake: hard_scenes STEP... */
#include "staging.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <threads.h>

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t *chosen;
static sem_t the_semaphore;
static mtx_t the_c11;

SCENE(mutex, &the_mutex, pthread_mutex_lock, pthread_mutex_lock, pthread_mutex_unlock)
SCENE(chosen, chosen, pthread_mutex_lock, pthread_mutex_lock, pthread_mutex_unlock)
SCENE(other, chosen, pthread_mutex_lock, pthread_mutex_lock, pthread_mutex_unlock)
SCENE(semaphore, &the_semaphore, sem_wait, sem_wait, sem_post)
SCENE(c11, &the_c11, mtx_lock, mtx_lock, mtx_unlock)

/* ---- Kinds of wait ---- */

static OWN_FRAME void victim_retaking(void)
{
    pthread_mutex_lock(&the_mutex);
    pthread_cond_wait(&condition, &the_mutex);
    pthread_mutex_unlock(&the_mutex);
    work = __LINE__;
}

/* The victim sleeps for 200 ms, and then waits for the mutex for 50. */
static OWN_FRAME void hog_retaking(void)
{
    keep_waiting(victim_retaking);
    sleep_ns(MS(200));
    pthread_mutex_lock(&the_mutex);
    pthread_cond_signal(&condition);
    AWAIT(PEEK(the_mutex.__data.__lock) > 1);
    sleep_ns(MS(50));
    pthread_mutex_unlock(&the_mutex);
    join_victims();
}

static sem_t events;

static void consume(void)
{
    CHECK_EQUAL(sem_wait(&events), 0);
}

static void *end_slowly(void *is_ready)
{
    CHECK(sem_init(&events, 0, 1) == 0 && sem_wait(&events) == 0);
    POST(*(int *)is_ready, 1);
    sleep_ns(MS(30));
    CHECK_EQUAL(sem_post(&events), 0);
    return NULL;
}

/* A count of events, a count of free slots, and what Python makes of joining a thread. */
static void stage_signals(void)
{
    int is_ready = 0;

    for (unsigned slots = 0; slots < 2; slots++) {
        CHECK_EQUAL(sem_init(&events, 0, slots), 0);
        if (slots)
            join_thread(start_victim(consume)->thread), victim_count--;
        keep_waiting(consume);
        CHECK_EQUAL(sem_post(&events), 0);
        join_victims();
    }
    const pthread_t thread = start_thread(end_slowly, &is_ready);
    AWAIT(PEEK(is_ready));
    CHECK(sem_wait(&events) == 0 && sem_post(&events) == 0);
    join_thread(thread);
}

static OWN_FRAME void victim_writer(void)
{
    pthread_rwlock_wrlock(&the_rwlock);
    pthread_rwlock_unlock(&the_rwlock);
    work = __LINE__;
}

static OWN_FRAME void *read_briefly(void *unused)
{
    for (int i = 0; i < 50; i++, sleep_ns(MS(1)))
        CHECK(pthread_rwlock_rdlock(&the_rwlock) == 0 && pthread_rwlock_unlock(&the_rwlock) == 0);
    return unused;
}

static OWN_FRAME void hog_slow_reader(void)
{
    pthread_rwlock_rdlock(&the_rwlock);
    keep_waiting(victim_writer);
    join_thread(start_thread(read_briefly, NULL));
    pthread_rwlock_unlock(&the_rwlock);
    join_victims();
}

/* ---- Waiters that are slow to wake ---- */

static int is_paused;

/* It stands for a thread that has no CPU. */
static void pause_in_handler(int number)
{
    for (POST(is_paused, number); PEEK(is_paused);)
        sleep_ns(MS(1));
}

static void pause_victim(void)
{
    handle_signal(SIGUSR1, pause_in_handler);
    CHECK_EQUAL(pthread_kill(victims->thread, SIGUSR1), 0);
    AWAIT(PEEK(is_paused));
}

static OWN_FRAME void slip_through(void)
{
    CHECK(pthread_mutex_lock(&the_mutex) == 0 && pthread_mutex_unlock(&the_mutex) == 0);
}

static OWN_FRAME void hog_before_slow_waiter(void)
{
    pthread_mutex_lock(&the_mutex);
    keep_waiting(victim_mutex);
    pause_victim();
    pthread_mutex_unlock(&the_mutex);
    for (int i = 0; i < 10; i++, sleep_ns(MS(5)))
        slip_through();
    POST(is_paused, 0);
    join_victims();
}

/* Prints how long the mutex was held after the signal. */
static OWN_FRAME void hog_after_slow_sleeper(void)
{
    keep_waiting(victim_retaking);
    pause_victim();
    pthread_cond_signal(&condition);
    sleep_ns(MS(50));

    const uint64_t began = now_ns();
    pthread_mutex_lock(&the_mutex);
    POST(is_paused, 0);
    AWAIT(PEEK(the_mutex.__data.__lock) > 1);
    sleep_ns(MS(1));
    pthread_mutex_unlock(&the_mutex);
    printf("%llu\n", (unsigned long long)(now_ns() - began));
    join_victims();
}

/* ---- Families ---- */

/* As std::mutex is made: no call tells of it. */
static void choose_new_object(void)
{
    CHECK((chosen = calloc(1, sizeof(pthread_mutex_t))));
}

static void stage_objects(void)
{
    for (int i = 0; i < 30; i++) {
        choose_new_object();
        stage_chosen();
    }
}

static OWN_FRAME void make_shard(pthread_mutex_t *shard)
{
    CHECK_EQUAL(pthread_mutex_init(shard, NULL), 0);
}

/* One shard is held until it has most of the waiting, however long the others' took. */
static void stage_shards(void)
{
    static pthread_mutex_t shards[8];
    const uint64_t began = now_ns();

    for (chosen = shards; chosen < shards + COUNT_OF(shards); chosen++) {
        make_shard(chosen);
        stage_chosen();
    }
    chosen = &shards[5];
    pthread_mutex_lock(chosen);
    keep_waiting(victim_chosen);
    sleep_ns(2 * (now_ns() - began));
    pthread_mutex_unlock(chosen);
    join_victims();
}

static void reuse_address(void)
{
    choose_new_object();
    make_shard(chosen);
    stage_chosen();
    memset(chosen, 0, sizeof(pthread_mutex_t));
    stage_other();
}

/* ---- Crowds ---- */

static OWN_FRAME void wait_for_trifles(size_t count)
{
    pthread_mutex_t *locks = chosen = calloc(count, sizeof(pthread_mutex_t));

    for (pthread_mutex_t *lock = locks; lock < locks + count; lock++) {
        pthread_mutex_lock(lock);
        CHECK_EQUAL(pthread_mutex_timedlock(lock, &(struct timespec){-1, 0}), ETIMEDOUT);
        pthread_mutex_unlock(lock);
    }
}

static void crowd_with_locks(void)
{
    wait_for_trifles(40000);
}

static void crowd_with_children(void)
{
    for (int i = 0; i < 300; i++) {
        const pid_t child = fork_checked();
        if (child == 0) {
            wait_for_trifles(120);
            _Exit(0);
        }
        join_process(child);
    }
}

static OWN_FRAME void hog_long(void)
{
    pthread_mutex_lock(&the_mutex);
    keep_waiting(victim_mutex);
    sleep_ns(MS(300));
    pthread_mutex_unlock(&the_mutex);
    join_victims();
}

/* ---- Other modules and processes ---- */

/* The next step is the plugin's path. */
static void use_plugin(void)
{
    void *plugin = dlopen(*later_steps++, RTLD_NOW);
    void (*hog)(void (*)(void (*)(void)));

    CHECK(plugin && (*(void **)&hog = dlsym(plugin, "enter")));
    hog(keep_waiting);
    join_victims();
    CHECK_EQUAL(dlclose(plugin), 0);
}

/* The next step is how many pages to map before it, so that each process has its own address. */
static void map_file(void)
{
    const size_t pages = strtoul(*later_steps++, NULL, 10);
    const int file = open("lock", O_RDWR | O_CREAT, 0600);

    CHECK(file >= 0 && ftruncate(file, 4096) == 0);
    (void)shared_memory((pages + 1) * 4096);
    chosen = map_shared(4096, file);
}

/* Until the file "waiting" appears. */
static OWN_FRAME void hog_file(void)
{
    pthread_mutexattr_t how;

    CHECK(pthread_mutexattr_init(&how) == 0 &&
          pthread_mutexattr_setpshared(&how, PTHREAD_PROCESS_SHARED) == 0 &&
          pthread_mutex_init(chosen, &how) == 0);
    pthread_mutex_lock(chosen);
    CHECK(creat("held", 0600) >= 0);
    AWAIT(access("waiting", F_OK) == 0);
    CHECK_EQUAL(pthread_mutex_unlock(chosen), 0);
}

static void wait_for_file(void)
{
    AWAIT(access("held", F_OK) == 0);
    keep_waiting(victim_chosen);
    CHECK(creat("waiting", 0600) >= 0);
    join_victims();
}

static const struct step steps[] = {
    {"mutex", stage_mutex},
    {"semaphore", stage_semaphore},
    {"c11", stage_c11},
    {"retaking", hog_retaking},
    {"signals", stage_signals},
    {"readers", hog_slow_reader},
    {"slow-waiter", hog_before_slow_waiter},
    {"slow-sleeper", hog_after_slow_sleeper},
    {"objects", stage_objects},
    {"shards", stage_shards},
    {"reuse", reuse_address},
    {"trifles", crowd_with_locks},
    {"children", crowd_with_children},
    {"long", hog_long},
    {"plugin", use_plugin},
    {"map", map_file},
    {"hold-file", hog_file},
    {"await-file", wait_for_file},
};

int main(int argc, char **argv)
{
    CHECK(argc > 1 && sem_init(&the_semaphore, 0, 1) == 0);
    CHECK_EQUAL(mtx_init(&the_c11, mtx_plain), thrd_success);
    take_steps(steps, COUNT_OF(steps), argv + 1);
    return 0;
}
