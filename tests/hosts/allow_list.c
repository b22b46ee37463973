/* The system calls that the manual lists are all that a sandbox must allow. */
#include "cases.h"
#include "sandbox.h"
#include "subject.h"
#include "timing.h"

#define CONTENDERS 4

struct scene {
    subject_t lock;
    int confined;
    int stop;
    int turns[CONTENDERS];
    volatile int count;
};

static struct scene *scene;

static void *contend_in_sandbox(void *own_turns)
{
    static const long allowed[] = {DOCUMENTED_CALLS SYS_exit_group};
    int *turns = own_turns;

    sandbox_calls(allowed, COUNT_OF(allowed), SANDBOX_ALLOW, SANDBOX_KILL);
    __atomic_add_fetch(&scene->confined, 1, __ATOMIC_RELEASE);
    while (!PEEK(scene->stop)) {
        take(&scene->lock);
        scene->count++;
        burn_ns(*turns % 16 ? 0 : US(200));
        release(&scene->lock);
        POST(*turns, *turns + 1);
    }
    return NULL;
}

/* A timed sleep that is stopped goes on through restart_syscall(2). */
static void check_survival(const char *way_to_park)
{
    pid_t children[CONTENDERS];
    int turns = 0;

    scene = shared_memory(sizeof *scene);
    set("PARK", way_to_park);
    CHECK_EQUAL(SUBJECT(init)(&scene->lock, SUBJECT_SHARED), 0);
    take(&scene->lock);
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
            release(&scene->lock);
    }
    AWAIT(PEEK(scene->turns[0]) > 0);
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

TEST(the_documented_system_calls_suffice_even_across_a_stop)
{
    join_process(start_process(need_filters, NULL));
    check_survival("kernel");
    check_survival("sleep");
    check_survival("never");
}
