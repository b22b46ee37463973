/* spinpark_stats(). */
#include "cases.h"
#include "crowd.h"

#include <stddef.h>

static void contend_once(void)
{
    spinpark_t *lock = new_held_lock(0);
    hand_over(lock, park_waiter(lock, IN_THREAD));
}

TEST(fast_paths_count_nothing)
{
    static const spinpark_stats_t zero;
    spinpark_t *lock = new_held_lock(0);

    CHECK_EQUAL(spinpark_trylock(lock), EBUSY);
    release(lock);
    check_idle(lock);
    const spinpark_stats_t stats = counters();
    CHECK(memcmp(&stats, &zero, sizeof zero) == 0);
}

TEST(parked_acquisition_is_counted_once)
{
    turn_rescue_off();
    contend_once();
    const spinpark_stats_t stats = counters();
    CHECK_EQUAL(stats.contended, 1);
    CHECK_EQUAL(stats.spin_wins, 0);
    CHECK_EQUAL(stats.timeouts, 0);
    CHECK(stats.parks >= 1);
    CHECK(stats.wakes >= 1);
}

TEST(counters_only_grow_under_load)
{
    if (!COUNTERS_ARE_EXACT)
        skip("this CPU's counters are approximate");
    struct crowd *crowd = add_members(new_crowd(0), IN_THREAD, 4);
    spinpark_stats_t before = counters();

    for (int i = 0; i < 50; i++) {
        sleep_ns(US(100));
        const spinpark_stats_t after = counters();
        CHECK(after.contended >= before.contended && after.spin_wins >= before.spin_wins);
        CHECK(after.parks >= before.parks && after.wakes >= before.wakes);
        CHECK(after.spin_wins <= after.contended);
        before = after;
    }
    finish_crowd(crowd);
    CHECK(counters().contended <= crowd->tally.count);
    CHECK(counters().parks >= counters().contended - counters().spin_wins);
}

TEST(stats_fit_older_and_newer_callers)
{
    struct {
        spinpark_stats_t known;
        uint64_t later_field;
    } stats;

    contend_once();
    memset(&stats, 0xff, sizeof stats);
    CHECK_EQUAL(spinpark_stats(&stats.known, offsetof(spinpark_stats_t, parks)), 0);
    CHECK_EQUAL(stats.known.contended, 1);
    CHECK(stats.known.parks == UINT64_MAX);

    CHECK_EQUAL(spinpark_stats((void *)&stats, sizeof stats), 0);
    CHECK(stats.known.parks == counters().parks);
    CHECK_EQUAL(stats.later_field, 0);
}

static void *check_nothing_counted(void *unused)
{
    CHECK_EQUAL(counters().contended + counters().parks + counters().wakes, 0);
    return unused;
}

TEST(forked_child_counts_from_zero)
{
    contend_once();
    join_process(start_process(check_nothing_counted, NULL));
    CHECK_EQUAL(counters().contended, 1);
}
