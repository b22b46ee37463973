/* What a program may do while the report records. */
#include "scene.h"

#include <dlfcn.h>
#include <setjmp.h>

static spinpark_t lock;
static int stop;

CALLER(take_here)

/* Creates, waits for and destroys locks, on a new thread each time. */
static void *use_some_locks(void *locks)
{
    for (spinpark_t *each = locks; each < (spinpark_t *)locks + 16; each++) {
        CHECK_EQUAL(spinpark_init(each, 0), 0);
        CHECK_EQUAL(spinpark_name(each, "passing"), 0);
        stage_timeout(each);
        CHECK_EQUAL(spinpark_destroy(each), 0);
    }
    return NULL;
}

static void *churn(void *unused)
{
    spinpark_t locks[16];
    while (!PEEK(stop))
        join_thread(start_thread(use_some_locks, locks));
    return unused;
}

static void amid_churn(void (*action)(void), int times)
{
    const pthread_t threads[] = {start_thread(churn, NULL), start_thread(churn, NULL)};
    struct crowd *crowd = add_members(new_crowd(0), IN_THREAD, 3);

    while (times-- > 0)
        action();
    finish_crowd(crowd);
    POST(stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    expect_agreement();
}

static void write_a_report(void)
{
    static int written;
    char path[32];

    (void)snprintf(path, sizeof path, "amid-%d.json", written++);
    CHECK_EQUAL(spinpark_report(path), 0);
    sleep_ns(US(500));
}

TEST(reports_while_locks_come_and_go)
{
    begin_scene();
    amid_churn(write_a_report, 100);
    CHECK(shell("jq -es 'length == 100 and all(.dropped.waits == 0)' amid-* >/dev/null"));
}

static void *work_in_child(void *unused)
{
    spinpark_t locks[16];

    alarm(20);
    join_thread(start_thread(use_some_locks, locks));
    CHECK_EQUAL(spinpark_report("child-%p.json"), 0);
    return unused;
}

static void fork_a_worker(void)
{
    join_process(start_process(work_in_child, NULL));
}

TEST(forks_while_others_record_and_write)
{
    if (SANITIZED)
        skip("sanitizers forbid new threads after a threaded fork");
    begin_scene();
    set("REPORT_EVERY", "1ms");
    amid_churn(fork_a_worker, 60);
    CHECK(shell("jq -es 'length == 60 and all(.totals | .timeouts == 16 and .contended == 0)'"
                " child-* >/dev/null"));
}

static unsigned handled;

static void wait_in_handler(int signal_number)
{
    spinpark_t own;

    CHECK_EQUAL(spinpark_init(&own, 0), 0);
    stage_timeout(&own);
    CHECK_EQUAL(spinpark_destroy(&own), 0);
    __atomic_fetch_add(&handled, signal_number != 0, __ATOMIC_RELAXED);
}

static void *signal_often(void *target)
{
    while (!PEEK(stop)) {
        CHECK_EQUAL(pthread_kill(*(pthread_t *)target, SIGUSR1), 0);
        sleep_ns(US(5));
    }
    return NULL;
}

TEST(a_signal_handler_records_inside_recording_and_writing)
{
    pthread_t self = pthread_self();
    spinpark_t locks[16];

    begin_scene();
    handle_signal(SIGUSR1, wait_in_handler);
    const pthread_t sender = start_thread(signal_often, &self);
    for (unsigned round = 0; round < 200 || PEEK(handled) < 500; round++) {
        use_some_locks(locks);
        if (round % 50 == 0)
            CHECK_EQUAL(spinpark_report(NULL), 0);
    }
    POST(stop, 1);
    join_thread(sender);
    expect_agreement();
}

static __thread sigjmp_buf escape;
static int armed;

static void vanish(int signal_number)
{
    siglongjmp(escape, signal_number);
}

static void *wait_until_signalled(void *unused)
{
    if (sigsetjmp(escape, 1) == 0)
        for (POST(armed, 1);;)
            (void)spinpark_lock_for(&lock, 0);
    return unused;
}

TEST(waiters_vanish_at_any_instruction)
{
    begin_scene();
    handle_signal(SIGUSR1, vanish);
    take(&lock);
    for (int i = 0; i < 100; i++) {
        POST(armed, 0);
        const pthread_t waiter = start_thread(wait_until_signalled, NULL);
        AWAIT(PEEK(armed));
        CHECK_EQUAL(pthread_kill(waiter, SIGUSR1), 0);
        join_thread(waiter);
    }
    release(&lock);
    CHECK_EQUAL(spinpark_destroy(&lock), 0);
    stage_wait(&lock, take_here, 0);
    EXPECT(".locks | map([.contended, .in_progress]) == [[1, []]]");
}

static void *report_with_cancel_pending(void *result)
{
    CHECK_EQUAL(pthread_cancel(pthread_self()), 0);
    stage_timeout(&lock);
    *(int *)result = spinpark_report("file");
    pthread_testcancel();
    return NULL;
}

TEST(recording_and_writing_are_not_cancellation_points)
{
    int result = -1;

    begin_scene();
    CHECK(join_thread(start_thread(report_with_cancel_pending, &result)) == PTHREAD_CANCELED);
    CHECK_EQUAL(result, 0);
}

TEST(an_unloaded_module_keeps_its_names_until_its_file_changes)
{
    begin_scene();
    CHECK(shell("cp '%s' plugin.so", PLUGIN));
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    CHECK(plugin);
    const uintptr_t function = (uintptr_t)dlsym(plugin, "wait_in_plugin");
    CHECK_EQUAL(((int (*)(void))function)(), ETIMEDOUT);

    const char *named = ".locks[0] | [.symbol, .sites[0].function] == [\"plugin_lock\","
                        " \"wait_in_plugin\"] and (.sites[0].module | test(\"^/.*/plugin.so$\"))";
    EXPECT("%s", named);
    CHECK_EQUAL(dlclose(plugin), 0);
    CHECK(!dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD));
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    EXPECT("%s", named);
#endif

    const char *const changes[] = {"truncate -s 2000 plugin.so", "cp /bin/sh plugin.so",
                                   "rm plugin.so"};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        CHECK(shell("%s", changes[i]));
        EXPECT(".locks[0] | .timeouts == 1 and .symbol == null and .sites[0].function == null");
    }
}
