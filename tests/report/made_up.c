/* Waits that would take too long to stage, fed straight to the module. */
#include "scene.h"

#include "diag/report_interface.h"

#include <dlfcn.h>

static const struct report_interface *module;
static char locks[20000];
static char sites[3000];

static void begin_with_module(void)
{
    begin_scene();
    void *handle = dlopen(REPORT_FILE, RTLD_NOW | RTLD_NOLOAD);
    CHECK(handle);
    module = dlsym(handle, REPORT_SYMBOL);
    CHECK(module);
}

static void make_up(size_t lock, size_t site, int times, uint64_t waited, unsigned parks)
{
    for (struct observation observation; times-- > 0;) {
        module->wait_begins(&observation, &locks[lock], KIND_SPINPARK, &sites[site]);
        module->wait_ends(&observation, true, waited, parks, MS(999));
    }
}

static void expect_last_line(const char *pattern)
{
    CHECK_EQUAL(spinpark_report("table"), 0);
    CHECK(shell("tail -n 1 table | grep -q '%s' || ! cat table >&2", pattern));
    CHECK(shell(FITS_100_COLUMNS, "table"));
}

TEST(without_holders_the_only_advice_is_to_record)
{
    begin_with_module();
    expect_last_line("waited 0 times");
    make_up(0, 0, 20, 1, 0);
    expect_last_line("waited in 100%");
    make_up(1, 0, 3, MS(5000), 1);
    expect_last_line("^advice: .*`spinpark record`");
}

TEST(percentiles_and_rates_are_exact_across_lanes)
{
    begin_with_module();
    make_up(0, 0, 900, 100, 0);
    make_up(0, 0, 90, 1024, 1);
    make_up(0, 0, 10, 5000, 3);
    EXPECT(".locks[0] | [.contended, .spin_success, .parks, .total_wait_ns, .worst_wait_ns]"
           " == [1000, 0.9, 120, 232160, 5000] and [.p50_ns, .p90_ns, .p99_ns] == [128, 128, 2048]"
           " and [.histogram[] | .below_ns, .waits] == [128, 900, 2048, 90, 8192, 10]");
}

TEST(huge_figures_still_fit)
{
    begin_with_module();
    for (size_t site = 0; site < 8; site++)
        make_up(0, site, 300, MS(1000) * 3600 * 24 * 30, UINT32_MAX);
    expect_last_line("^advice");
    EXPECT(".locks[0] | .histogram[0].below_ns > .p50_ns and (.sites | length) == 8");
}

TEST(trifles_are_dropped_and_counted_and_a_late_long_wait_is_not)
{
    begin_with_module();
    for (size_t lock = 1; lock < COUNT_OF(locks); lock++)
        for (size_t site = 0; site < 4; site++)
            make_up(lock, (lock + site) % COUNT_OF(sites), 1, US(1), 0);
    make_up(0, 0, 1, MS(1000), 1);
    EXPECT(".totals.contended == 79997 and .dropped.waits > 0 and"
           " ([.locks[].contended] | add) + .dropped.waits == 79997 and"
           " .locks[0].worst_wait_ns == 1e9");
    CHECK_EQUAL(spinpark_report("table"), 0);
    CHECK(shell("grep -q '^out of room: [1-9][0-9]* waits ([0-9.]*%% of the waiting)' table"));
}

static void *make_up_many(void *lock)
{
    for (int i = 0; i < 200000; i++) {
        /* Timeouts hold no lock, and may be counted at the same instant. */
        struct observation observation;
        module->wait_begins(&observation, locks, KIND_SPINPARK, sites);
        module->wait_ends(&observation, false, 1, 1, 0);
        take(lock);
        make_up(0, 0, 1, 1, 0);
        release(lock);
    }
    return NULL;
}

TEST(simultaneous_waits_are_all_counted)
{
    static spinpark_t lock;
    pthread_t threads[4];

    begin_with_module();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(make_up_many, &lock);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    EXPECT("[.locks[] | select(.symbol == \"locks\") | .contended, .timeouts, .total_wait_ns]"
           " == [800000, 800000, 1600000]");
}

static void *make_up_many_readers(void *unused)
{
    for (int i = 0; i < 400000; i++) {
        struct observation observation;
        module->wait_begins(&observation, locks, KIND_SPINPARK_RWLOCK, sites);
        module->wait_ends(&observation, true, 1, 0, 0);
    }
    return unused;
}

TEST(simultaneous_readers_are_all_counted)
{
    pthread_t threads[8];

    begin_with_module();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(make_up_many_readers, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    EXPECT(".totals | .contended == 3200000 and .total_wait_ns == 3200000");
}
