/* Drives the spinners' cell with made-up times. */
#include "wait/spinners.h"

#include "cases.h"

#define OTHER_BITS (~(STAMP_MASK | SPINNERS_COUNT | SPINNERS_OWE))

/* Every phase of the stamp, its wrap included. */
#define EVERY_START(now)                                                                           \
    for (uint64_t now = SECOND; (now) < SECOND + 2 * STAMP_RANGE; (now) += 9973)

TEST(spinners_count_while_they_may_be_spinning_and_not_after_they_must_have_vanished)
{
    EVERY_START(now)
    {
        const uint32_t bits = spinners_joined(spinners_joined(0, now), now);
        CHECK_EQUAL(spinners_awake(bits, now - MICROSECOND), 2);
        CHECK_EQUAL(spinners_awake(bits, now + setting(SETTING_SPIN_MAX)), 2);
        CHECK_EQUAL(spinners_awake(bits, now + MILLISECOND), 0);
        CHECK_EQUAL(spinners_count(spinners_joined(bits, now + MILLISECOND)), 1);
    }
}

TEST(spinners_that_come_and_go_for_ever_still_wake_a_sleeper)
{
    EVERY_START(start)
    {
        uint32_t bits = spinners_joined(0, start) | SPINNERS_OWE;
        for (uint64_t now = start; now < start + MILLISECOND / 4; now += 5 * MICROSECOND)
            bits = spinners_left(spinners_joined(bits, now));
        CHECK(!(bits & SPINNERS_OWE));
    }
}

TEST(spinners_leave_the_rest_of_a_shared_word_alone)
{
    const uint32_t joined = spinners_joined(OTHER_BITS, SECOND);
    CHECK_EQUAL(joined & OTHER_BITS, OTHER_BITS);
    CHECK_EQUAL(spinners_left(joined) & ~STAMP_MASK, OTHER_BITS);
    CHECK_EQUAL(spinners_left(OTHER_BITS), OTHER_BITS);
}
