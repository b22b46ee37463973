/* What a report says of reader-writer locks and condition variables. */
#include "scene.h"
#include "turnstile.h"
#include "visitor.h"

static spinpark_rwlock_t table_lock;

static OWN_FRAME int look_up(spinpark_rwlock_t *lock)
{
    CHECK_EQUAL(spinpark_rwlock_rdlock(lock), 0);
    return 0;
}

static OWN_FRAME int insert(spinpark_rwlock_t *lock)
{
    CHECK_EQUAL(spinpark_rwlock_wrlock(lock), 0);
    return 0;
}

static void stage_rwlock_wait(const struct role *holder, const struct role *waiter)
{
    struct role named = *waiter;

    named.lock = waiter == READER ? look_up : insert;
    enter_as(holder, &table_lock);
    make_way(holder, &table_lock, park_visitor(&named, &table_lock));
}

TEST(readers_and_writers_waits_are_one_locks_with_their_own_sites)
{
    begin_scene();
    CHECK_EQUAL(spinpark_name(&table_lock, "routes"), 0);
    for (const struct conflict *each = conflicts; each->holder; each++)
        stage_rwlock_wait(each->holder, each->waiter);
    EXPECT(".locks | map([.name, .symbol, .contended, (.sites | map([.function, .contended]) |"
           " sort)]) == [[\"routes\", \"table_lock\", 3, [[\"insert\", 2], [\"look_up\", 1]]]]");

    for (const struct conflict *each = conflicts; each->holder; each++) {
        CHECK_EQUAL(each->waiter->lock_for(enter_as(each->holder, &table_lock), 0), ETIMEDOUT);
        leave_as(each->holder, &table_lock);
    }
    CHECK_EQUAL(spinpark_rwlock_destroy(&table_lock), 0);
    EXPECT(".locks | map([.state, .contended, .timeouts]) == [[\"destroyed\", 3, 3]]");
    expect_agreement();
}

static void *read_and_write(void *seed)
{
    for (uintptr_t turn = (uintptr_t)seed; turn < 3000; turn++) {
        const struct role *role = turn % 5 ? READER : WRITER;
        if (role->lock_for(&table_lock, turn % 3 ? MS(100) : US(30)) != 0)
            continue;
        if (turn % 32 == 0)
            sleep_ns(US(100));
        leave_as(role, &table_lock);
    }
    return NULL;
}

TEST(a_busy_rwlocks_report_agrees_with_the_counters)
{
    pthread_t threads[6];

    begin_scene();
    stage_rwlock_wait(WRITER, READER);
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(read_and_write, (void *)i);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    expect_agreement();
}

TEST(waiting_for_a_condition_is_not_reported)
{
    begin_scene();
    struct turnstile *turnstile = add_passengers(new_turnstile(0), IN_THREAD, 1);

    let_sleep_deepen();
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
    EXPECT(".locks == [] and .totals.parks == 0");
}
