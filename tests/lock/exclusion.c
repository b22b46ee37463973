/* One owner at a time, whoever contends and however the lock is set. */
#include "cases.h"
#include "crowd.h"

static int lock_impatiently(spinpark_t *lock)
{
    int result;
    for (uint64_t patience = 0; (result = spinpark_lock_for(lock, patience)) == ETIMEDOUT;)
        patience = (patience + US(37)) % US(200);
    return result;
}

static struct crowd *start_mixed_crowd(int sharing, enum place place)
{
    turn_rescue_off();
    struct crowd *crowd = add_members(new_crowd(sharing), place, 3);
    add_member(crowd, place, (struct member){.acquire = lock_by_trying});
    add_member(crowd, place, (struct member){.acquire = lock_impatiently});
    add_member(crowd, place, (struct member){.acquire = lock_impatiently});
    return crowd;
}

TEST(threads_exclude_each_other)
{
    turn_rescue_off();
    finish_crowd(add_members(new_crowd(0), IN_THREAD, 16));
    CHECK(counters().contended > 0);
}

TEST(processes_and_threads_exclude_each_other)
{
    turn_rescue_off();
    struct crowd *crowd = add_members(new_crowd(SPINPARK_SHARED), IN_PROCESS, 4);
    finish_crowd(add_members(crowd, IN_THREAD, 4));
}

TEST(two_mappings_of_one_lock_exclude_each_other)
{
    const int file = shared_file(sizeof(struct crowd));
    struct crowd *crowd = init_crowd(map_shared(sizeof *crowd, file), SPINPARK_SHARED);
    struct crowd *alias = map_shared(sizeof *crowd, file);

    if (THREAD_SANITIZED)
        skip("ThreadSanitizer takes two addresses for two locks");
    turn_rescue_off();
    for (int i = 0; i < 3; i++)
        add_member(crowd, IN_THREAD, (struct member){.lock = &alias->tally.lock});
    finish_crowd(add_members(crowd, IN_THREAD, 3));
}

TEST(lock_trylock_and_timed_lock_mix_between_threads)
{
    finish_crowd(start_mixed_crowd(0, IN_THREAD));
}

TEST(lock_trylock_and_timed_lock_mix_on_a_shared_lock)
{
    finish_crowd(start_mixed_crowd(SPINPARK_SHARED, IN_THREAD));
}

TEST(lock_trylock_and_timed_lock_mix_between_processes)
{
    finish_crowd(start_mixed_crowd(SPINPARK_SHARED, IN_PROCESS));
}

static const char *const extremes[][2] = {
    {"SPINPARK_SPIN_MAX", "0"},       {"SPINPARK_FAIR_AFTER", "0"},
    {"SPINPARK_PARK", "sleep"},       {"SPINPARK_MEMBARRIER", "off"},
    {"SPINPARK_SPIN_MAX", "200us"},   {"SPINPARK_PARK", "kernel"},
    {"SPINPARK_SPINNERS", "1"},       {"SPINPARK_RESCUE_AFTER", "1ms"},
    {"SPINPARK_FAIR_AFTER", "never"}, {"SPINPARK_ADAPT", "off"},
    {"SPINPARK_MEMBARRIER", "on"},    {"SPINPARK_RESCUE_AFTER", "never"},
    {"SPINPARK_SPINNERS", "8"},       {"SPINPARK_SPIN_MIN", "10us"},
    {"SPINPARK_PARK", "never"},       {"SPINPARK_ADAPT", "on"},
    {"SPINPARK_SPIN_MIN", "0"},       {"SPINPARK_PARK", "kernel"},
};

TEST(settings_change_safely_under_load)
{
    struct crowd *crowd = start_mixed_crowd(0, IN_THREAD);
    for (size_t i = 0; i < 3 * COUNT_OF(extremes); i++) {
        const char *const *change = extremes[i % COUNT_OF(extremes)];
        char value[64];
        set(change[0], change[1]);
        CHECK_EQUAL(spinpark_get(change[0], value, sizeof value), 0);
        sleep_ns(US(500));
    }
    finish_crowd(crowd);
}

TEST(threads_exclude_each_other_without_spinning)
{
    set("SPINPARK_SPIN_MAX", "0");
    finish_crowd(start_mixed_crowd(0, IN_THREAD));
}

TEST(threads_exclude_each_other_when_every_waiter_is_overdue)
{
    set("SPINPARK_FAIR_AFTER", "0");
    turn_rescue_off();
    finish_crowd(add_members(new_crowd(0), IN_THREAD, 3));
}

TEST(threads_exclude_each_other_with_atomic_releases)
{
    set("SPINPARK_MEMBARRIER", "off");
    finish_crowd(start_mixed_crowd(0, IN_THREAD));
}
