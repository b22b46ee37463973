/* Inlined callers beside ordinary ones. A function's bare name is always the library's. */
#include "cases.h"
#include "crowd.h"

static int lock_inline(spinpark_t *lock)
{
    return spinpark_lock(lock);
}

static int unlock_inline(spinpark_t *lock)
{
    return spinpark_unlock(lock);
}

static void check_mix(int sharing, enum place place)
{
    struct crowd *crowd = new_crowd(sharing);

    turn_rescue_off();
    for (int i = 0; i < 8; i++)
        add_member(crowd, place,
                   (struct member){.acquire = i % 2 ? lock_inline : spinpark_lock,
                                   .release = i / 2 % 2 ? unlock_inline : spinpark_unlock});
    finish_crowd(crowd);
}

TEST(inlined_and_ordinary_callers_exclude_and_wake_each_other)
{
    check_mix(SPINPARK_SHARED, IN_PROCESS);
    check_mix(0, IN_THREAD);
}

TEST(inlined_release_that_raced_still_frees_the_lock_and_wakes_a_sleeper)
{
    turn_rescue_off();
    for (int sharing = 0; sharing <= (int)SPINPARK_SHARED; sharing++) {
        spinpark_t *lock = new_held_lock(sharing);
        const struct sleepers sleepers = park_sleepers(lock, IN_THREAD);
        CHECK_EQUAL(spinpark_unlock_raced(lock), 0);
        finish_sleepers(sleepers);
        check_idle(lock);
    }
}

static int was_stuck;
static uint64_t named_holder;

static void note_holder(const spinpark_stuck_t *stuck)
{
    named_holder = stuck->holder;
    POST(was_stuck, 1);
}

TEST(stuck_report_names_no_holder_that_has_released_inline)
{
#ifndef SPINPARK_INLINE_H
    skip("this build makes the calls");
#endif
    spinpark_t *lock = new_lock(0);

    set("SPINPARK_STUCK_AFTER", "5ms");
    spinpark_on_stuck(note_holder);
    CHECK_EQUAL((spinpark_lock)(lock), 0);
    CHECK_EQUAL(unlock_inline(lock), 0);
    CHECK_EQUAL(lock_inline(lock), 0);

    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    AWAIT(PEEK(was_stuck));
    CHECK_EQUAL(named_holder, 0);
    hand_over(lock, waiter);
}

TEST(callers_are_inlined_wherever_that_is_promised)
{
#ifdef SPINPARK_INLINE_H
    const bool is_inlined = true;
#else
    const bool is_inlined = false;
#endif
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || defined(__powerpc__)
    CHECK_EQUAL(is_inlined, !THREAD_SANITIZED);
#else
    CHECK(!is_inlined);
#endif
}
