/* spinpark_stats(). */
#include "cases.h"
#include "crowd.h"
#include "turnstile.h"
#include "visitor.h"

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

TEST(each_wait_for_a_rwlock_is_counted_once)
{
    spinpark_rwlock_t *lock = new_rwlock(0);
    uint64_t waits = 0;

    check_rwlock_idle(lock);
    for (const struct conflict *each = conflicts; each->holder; each++) {
        enter_as(each->holder, lock);
        CHECK_EQUAL(each->waiter->trylock(lock), EBUSY);
        CHECK_EQUAL(each->waiter->lock_for(lock, 0), ETIMEDOUT);
        make_way(each->holder, lock, park_visitor(each->waiter, lock));
        waits++;
        CHECK_EQUAL(counters().contended, waits);
        CHECK_EQUAL(counters().timeouts, waits);
        CHECK_EQUAL(counters().spin_wins, 0);
        CHECK(counters().parks >= waits);
    }
}

/* The second writer outlasts the first, and then has the reader to wait for. */
TEST(writer_that_gives_up_is_not_counted_as_an_acquisition)
{
    if (!COUNTERS_ARE_EXACT)
        skip("this CPU's counters are approximate");
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    struct visitor *first = start_visitor(WRITER, lock, MS(20), IN_THREAD);

    AWAIT(counters().parks > 0 || PEEK(first->returned));
    CHECK_EQUAL(spinpark_rwlock_wrlock_for(lock, MS(40)), ETIMEDOUT);
    CHECK_EQUAL(finish_visitor(first), ETIMEDOUT);
    CHECK_EQUAL(counters().timeouts, 2);
    CHECK_EQUAL(counters().contended, 0);
}

TEST(waiting_for_a_condition_is_not_contention)
{
    static const spinpark_stats_t zero;
    struct turnstile *turnstile = new_turnstile(0);

    take(&turnstile->lock);
    while (spinpark_cond_wait_for(turnstile->cond, &turnstile->lock, MS(5)) == 0)
        continue;
    release(&turnstile->lock);
    add_passengers(turnstile, IN_THREAD, 1);
    let_sleep_deepen();
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
    const spinpark_stats_t stats = counters();
    CHECK(memcmp(&stats, &zero, sizeof zero) == 0);
}

TEST(waiting_for_the_lock_after_a_condition_is_contention)
{
    struct turnstile *turnstile = add_passengers(new_turnstile(0), IN_THREAD, 1);

    take(&turnstile->lock);
    turnstile->tickets = 1;
    CHECK_EQUAL(spinpark_cond_signal(turnstile->cond), 0);
    AWAIT(counters().parks > 0);
    release(&turnstile->lock);
    finish_passengers(turnstile);
    CHECK_EQUAL(counters().contended, 1);
}
