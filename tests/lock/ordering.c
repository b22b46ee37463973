/*
 * Each way of handing the lock over publishes what it guards. Nothing else orders these threads,
 * so ThreadSanitizer reports a race if one acquire or release is weakened.
 */
#include "cases.h"
#include "subject.h"
#include "timing.h"

static spinpark_t *lock;
static int guarded;
static int may_start;

static void *add_one(void *unused)
{
    AWAIT(__atomic_load_n(&may_start, __ATOMIC_RELAXED));
    take(lock);
    guarded++;
    release(lock);
    return unused;
}

static void check_hand_over(int sharing, bool to_a_sleeper)
{
    const uint64_t parks = counters().parks;

    lock = new_lock(sharing);
    guarded = may_start = 0;
    const pthread_t thread = start_thread(add_one, NULL);
    take(lock);
    guarded++;
    __atomic_store_n(&may_start, to_a_sleeper, __ATOMIC_RELAXED);
    AWAIT(!to_a_sleeper || counters().parks > parks);
    release(lock);
    __atomic_store_n(&may_start, 1, __ATOMIC_RELAXED);
    join_thread(thread);
    CHECK_EQUAL(guarded, 2);
}

TEST(uncontended_hand_over_orders_memory)
{
    check_hand_over(0, false);
    check_hand_over(SPINPARK_SHARED, false);
}

TEST(hand_over_to_a_sleeper_orders_memory)
{
    set("SPINPARK_FAIR_AFTER", "never");
    check_hand_over(0, true);
    check_hand_over(SPINPARK_SHARED, true);
    set("SPINPARK_FAIR_AFTER", "0");
    check_hand_over(0, true);
}
