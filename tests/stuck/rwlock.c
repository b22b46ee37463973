/* A stuck reader-writer lock is announced as a mutex is. A condition that stays false is not. */
#include "cases.h"
#include "turnstile.h"
#include "visitor.h"

#include <sys/syscall.h>

#define STUCK_AFTER MS(10)

static int announcements;
static spinpark_stuck_t latest;

static void record(const spinpark_stuck_t *stuck)
{
    latest = *stuck;
    __atomic_add_fetch(&announcements, 1, __ATOMIC_RELEASE);
}

static void watch(void)
{
    turn_rescue_off();
    set("STUCK_AFTER", "10ms");
    spinpark_on_stuck(record);
}

static spinpark_stuck_t await_announcement(int count)
{
    AWAIT(PEEK(announcements) >= count);
    sleep_ns(4 * STUCK_AFTER);
    CHECK_EQUAL(PEEK(announcements), count);
    return latest;
}

TEST(each_kind_of_wait_for_a_rwlock_is_announced_with_its_holder)
{
    static const char *const ways[] = {"kernel", "sleep", "never"};
    spinpark_rwlock_t *lock = new_rwlock(0);
    int episodes = 0;

    watch();
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        set("PARK", ways[i]);
        for (const struct conflict *each = conflicts; each->holder; each++) {
            enter_as(each->holder, lock);
            struct visitor *visitor = start_visitor(each->waiter, lock, UNTIMED, IN_THREAD);
            const spinpark_stuck_t stuck = await_announcement(++episodes);
            CHECK(stuck.lock == lock && stuck.call_site && stuck.waited >= STUCK_AFTER);
            CHECK_EQUAL(stuck.holder, syscall(SYS_gettid));
            CHECK_EQUAL(stuck.holder_state, SPINPARK_HOLDER_ALIVE);
            make_way(each->holder, lock, visitor);
        }
    }
}

TEST(a_writer_and_the_readers_behind_it_get_one_announcement)
{
    watch();
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    struct visitor *writer = park_visitor(WRITER, lock);
    struct visitor *reader = start_visitor(READER, lock, UNTIMED, IN_THREAD);

    CHECK_EQUAL(await_announcement(1).holder, syscall(SYS_gettid));
    POST(reader->may_leave, 1);
    make_way(READER, lock, writer);
    CHECK_EQUAL(finish_visitor(reader), 0);
}

TEST(a_reader_that_has_left_is_never_blamed)
{
    watch();
    spinpark_rwlock_t *lock = new_rwlock(0);
    struct visitor *staying = await_entry(start_visitor(READER, lock, UNTIMED, IN_THREAD));

    leave_as(READER, enter_as(READER, lock));
    struct visitor *writer = start_visitor(WRITER, lock, UNTIMED, IN_THREAD);
    CHECK(await_announcement(1).holder != (uint64_t)syscall(SYS_gettid));
    CHECK_EQUAL(finish_visitor(staying), 0);
    CHECK_EQUAL(finish_visitor(writer), 0);
}

TEST(a_long_wait_for_a_condition_is_not_announced)
{
    watch();
    struct turnstile *turnstile = add_passengers(new_turnstile(0), IN_THREAD, 1);

    await_announcement(0);
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
}
