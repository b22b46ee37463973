/* Lets one waiter look at a lock only at chosen moments, as a busy scheduler might. */
#include SPINPARK_NATIVE_WORD

#include "sync/mutex.h"

#include "cases.h"
#include "timing.h"

/* Leaves the lock released, and kept for a starving waiter. */
static void begin_handoff(word_t *word)
{
    const struct word_snapshot seen = word_read(word);

    CHECK(take_as_seen(word, seen, seen.bits, FLAG_HANDOFF, spk_os_now()));
    release_and_wake(word, false);
}

/* Returns false if the test was too slow, so that the handoff may have run out. */
static bool arrives_in_a_new_handoff(struct contender *waiter)
{
    const uint64_t before = spk_os_now();

    begin_handoff(waiter->word);
    spk_wait_read_clock(&waiter->waiter.wait);
    return wait_now(&waiter->waiter.wait) - before < HANDOFF_LASTS / 2;
}

static enum contend_result look(struct contender *waiter)
{
    spk_wait_read_clock(&waiter->waiter.wait);
    return contend(waiter);
}

TEST(waiter_that_slept_through_one_handoff_leaves_the_next_alone)
{
    static word_t word;

    for (int is_shared = 0; is_shared <= 1; is_shared++) {
        struct contender waiter = CONTENDER(&word, NULL);

        word_init(&word, is_shared);
        waiter_begin(&waiter.waiter, NEVER);
        for (int handoffs = 0; handoffs < 20; handoffs++) {
            sleep_ns(2 * HANDOFF_LASTS);
            AWAIT(arrives_in_a_new_handoff(&waiter));
            CHECK_EQUAL(contend(&waiter), CONTEND_MUST_PARK);
        }
        AWAIT(look(&waiter) == CONTEND_WON);
    }
}
