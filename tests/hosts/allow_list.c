/* A sandbox must allow only the system calls that the manual lists, less those a setting avoids. */
#include "cases.h"
#include "sandbox.h"
#include "subject.h"
#include "timing.h"

#define CONTENDERS 4

struct scene {
    subject_t lock;
    spinpark_rwlock_t rwlock;
    spinpark_t turn_lock;
    spinpark_cond_t turn_ended;
    int is_someones_turn;
    int confined;
    int stop;
    int turns[CONTENDERS];
    volatile int count;
};

static struct scene *scene;

/* A way in and out that admits one process to the count. */
struct way {
    void (*enter)(void);
    void (*leave)(void);
};

static void enter_lock(void)
{
    take(&scene->lock);
}

static void leave_lock(void)
{
    release(&scene->lock);
}

static struct way way = {enter_lock, leave_lock};

static const struct parking {
    const char *name;
    size_t avoided_count;
    long avoided[4];
} parkings[] = {
    {"kernel", 0, {0}},
    {"sleep", 2, {SYS_futex, SYS_sched_yield}},
    {"never", 4, {SYS_futex, SYS_sched_yield, SYS_clock_nanosleep, SYS_restart_syscall}},
};

static const struct parking *parking;

static void enter_sandbox(void)
{
    static const long allowed[] = {DOCUMENTED_CALLS SYS_exit_group};

    sandbox_calls(parking->avoided, parking->avoided_count, SANDBOX_KILL, SANDBOX_ALLOW);
    sandbox_calls(allowed, COUNT_OF(allowed), SANDBOX_ALLOW, SANDBOX_KILL);
}

static void *contend_in_sandbox(void *own_turns)
{
    int *turns = own_turns;

    enter_sandbox();
    __atomic_add_fetch(&scene->confined, 1, __ATOMIC_RELEASE);
    while (!PEEK(scene->stop)) {
        way.enter();
        scene->count++;
        burn_ns(*turns % 16 ? 0 : US(200));
        way.leave();
        POST(*turns, *turns + 1);
    }
    return NULL;
}

/* A timed sleep that is stopped goes on through restart_syscall(2). */
static void check_survival(void)
{
    pid_t children[CONTENDERS];
    int turns = 0;

    scene = shared_memory(sizeof *scene);
    CHECK_EQUAL(SUBJECT(init)(&scene->lock, SUBJECT_SHARED), 0);
    CHECK_EQUAL(SPINPARK(rwlock_init)(&scene->rwlock, SPINPARK_SHARED), 0);
    CHECK_EQUAL(SPINPARK(init)(&scene->turn_lock, SPINPARK_SHARED), 0);
    CHECK_EQUAL(SPINPARK(cond_init)(&scene->turn_ended, SPINPARK_SHARED), 0);
    way.enter();
    for (int i = 0; i < CONTENDERS; i++)
        children[i] = start_process(contend_in_sandbox, &scene->turns[i]);
    AWAIT(PEEK(scene->confined) == CONTENDERS);
    for (int round = 0; round < 10; round++) {
        sleep_ns(MS(10));
        for (int i = 0; i < CONTENDERS; i++) {
            stop_process(children[i]);
            CHECK_EQUAL(kill(children[i], SIGCONT), 0);
        }
        if (round == 5)
            way.leave();
    }
    AWAIT(scene->count > 0);
    POST(scene->stop, 1);
    for (int i = 0; i < CONTENDERS; i++) {
        join_process(children[i]);
        turns += scene->turns[i];
    }
    CHECK_EQUAL(scene->count, turns);
}

static void *need_filters(void *unused)
{
    sandbox(SYS_exit_group, SANDBOX_ALLOW, SANDBOX_ALLOW);
    return unused;
}

static void with_every_way_to_park(void (*check)(void))
{
    join_process(start_process(need_filters, NULL));
    for (parking = parkings; parking < parkings + COUNT_OF(parkings); parking++) {
        set("PARK", parking->name);
        check();
    }
}

TEST(the_documented_system_calls_suffice_even_across_a_stop)
{
    with_every_way_to_park(check_survival);
}

static void read_and_then_write(void)
{
    CHECK_EQUAL(SPINPARK(rwlock_rdlock)(&scene->rwlock), 0);
    burn_ns(US(100));
    CHECK_EQUAL(SPINPARK(rwlock_rdunlock)(&scene->rwlock), 0);
    CHECK_EQUAL(SPINPARK(rwlock_wrlock)(&scene->rwlock), 0);
}

static void stop_writing(void)
{
    CHECK_EQUAL(SPINPARK(rwlock_wrunlock)(&scene->rwlock), 0);
}

TEST(the_documented_system_calls_suffice_for_a_rwlock)
{
    way = (struct way){read_and_then_write, stop_writing};
    with_every_way_to_park(check_survival);
}

static void await_turn(void)
{
    CHECK_EQUAL(SPINPARK(lock)(&scene->turn_lock), 0);
    while (scene->is_someones_turn)
        (void)SPINPARK(cond_wait_for)(&scene->turn_ended, &scene->turn_lock, MS(1000));
    scene->is_someones_turn = 1;
    CHECK_EQUAL(SPINPARK(unlock)(&scene->turn_lock), 0);
}

static void end_turn(void)
{
    CHECK_EQUAL(SPINPARK(lock)(&scene->turn_lock), 0);
    scene->is_someones_turn = 0;
    CHECK_EQUAL(SPINPARK(unlock)(&scene->turn_lock), 0);
    CHECK_EQUAL(SPINPARK(cond_broadcast)(&scene->turn_ended), 0);
}

TEST(the_documented_system_calls_suffice_for_a_condition)
{
    way = (struct way){await_turn, end_turn};
    with_every_way_to_park(check_survival);
}

static void *finish_raced_release(void *lock)
{
    __typeof__(&spinpark_unlock_raced) unlock_raced = SPINPARK(unlock_raced);

    enter_sandbox();
    CHECK_EQUAL(unlock_raced(lock), 0);
    return NULL;
}

/* A crowd seldom hits that race, so this calls what follows it. */
static void check_raced_release(void)
{
    spinpark_t *lock = shared_memory(sizeof *lock);

    CHECK_EQUAL(SPINPARK(init)(lock, SPINPARK_SHARED), 0);
    CHECK_EQUAL(SPINPARK(lock)(lock), 0);
    join_process(start_process(finish_raced_release, (void *)lock));
    CHECK_EQUAL(SPINPARK(trylock)(lock), 0);
}

TEST(the_documented_system_calls_suffice_for_a_release_that_raced)
{
    with_every_way_to_park(check_raced_release);
}
