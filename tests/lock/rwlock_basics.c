/* What each call on a reader-writer lock returns when nobody has to wait. */
#include "cases.h"
#include "visitor.h"

static void check_life_cycle(spinpark_rwlock_t *lock)
{
    errno = EDOM;
    enter_as(WRITER, lock);
    CHECK_EQUAL(spinpark_rwlock_tryrdlock(lock), EBUSY);
    CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
    CHECK_EQUAL(spinpark_rwlock_destroy(lock), EBUSY);
    leave_as(WRITER, lock);

    /* Holds that overlap are kept in other places than the first, and each must count. */
    for (int holds = 1; holds <= 4; holds++) {
        for (int i = 0; i < holds; i++)
            CHECK_EQUAL(spinpark_rwlock_tryrdlock(lock), 0);
        for (int i = 1; i < holds; i++)
            leave_as(READER, lock);
        CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
        CHECK_EQUAL(spinpark_rwlock_destroy(lock), EBUSY);
        leave_as(READER, lock);
    }
    check_rwlock_idle(lock);
    CHECK_EQUAL(spinpark_rwlock_destroy(lock), 0);
    CHECK_EQUAL(errno, EDOM);
}

TEST(eight_zero_bytes_are_a_free_rwlock)
{
    static spinpark_rwlock_t lock;

    if (HAS_INNER_SPINLOCK)
        skip("on PA-RISC a lock is larger and needs its initialiser");
    CHECK_EQUAL(sizeof lock, 8);
    check_life_cycle(&lock);
}

TEST(initialiser_gives_a_free_rwlock_at_any_offset)
{
    static const spinpark_rwlock_t fresh = SPINPARK_RWLOCK_INIT;
    uint32_t *words = shared_memory(4096);

    for (int offset = 1; offset <= 4; offset++) {
        spinpark_rwlock_t *lock = (spinpark_rwlock_t *)(words + offset);
        memset(words, 0xff, 4096);
        *lock = fresh;
        check_life_cycle(lock);
        CHECK(words[offset - 1] == UINT32_MAX && *(uint32_t *)(lock + 1) == UINT32_MAX);
    }
}

TEST(init_makes_a_free_rwlock_of_any_memory)
{
    spinpark_rwlock_t lock;
    for (int byte = 0; byte < 256; byte++) {
        memset(&lock, byte, sizeof lock);
        CHECK_EQUAL(spinpark_rwlock_init(&lock, byte % 3 ? 0 : SPINPARK_SHARED), 0);
        check_life_cycle(&lock);
    }
}

TEST(init_refuses_unknown_flags_and_leaves_the_rwlock_alone)
{
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    for (unsigned flag = SPINPARK_SHARED << 1; flag; flag <<= 1)
        CHECK_EQUAL(spinpark_rwlock_init(lock, flag | SPINPARK_SHARED), EINVAL);
    CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
}

TEST(idle_rwlock_is_taken_however_short_the_time)
{
    spinpark_rwlock_t *lock = new_rwlock(0);

    for (const struct conflict *each = conflicts; each->holder; each++) {
        CHECK_EQUAL(each->holder->lock_for(lock, 0), 0);
        CHECK_EQUAL(each->waiter->lock_until(lock, 0), ETIMEDOUT);
        leave_as(each->holder, lock);
        CHECK_EQUAL(each->holder->lock_until(lock, 0), 0);
        CHECK_EQUAL(each->waiter->lock_for(lock, 0), ETIMEDOUT);
        leave_as(each->holder, lock);
    }
    CHECK_EQUAL(counters().parks, 0);
}

TEST(too_many_readers_get_eagain)
{
    if (HAS_INNER_SPINLOCK)
        skip("on PA-RISC two million read locks take too many system calls");
    spinpark_rwlock_t *lock = new_rwlock(0);
    long holds = 0;

    errno = EDOM;
    while (spinpark_rwlock_rdlock(lock) == 0)
        CHECK(++holds < 3000000);
    CHECK(holds >= 2000000);
    /* A writer's attempt moves holds about, and must not overflow the count either. */
    CHECK_EQUAL(spinpark_rwlock_wrlock_for(lock, 0), ETIMEDOUT);
    CHECK_EQUAL(spinpark_rwlock_rdlock(lock), EAGAIN);
    CHECK_EQUAL(spinpark_rwlock_tryrdlock(lock), EAGAIN);
    CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, MS(1)), EAGAIN);
    CHECK_EQUAL(spinpark_rwlock_rdlock_until(lock, 0), EAGAIN);
    CHECK_EQUAL(errno, EDOM);
    while (--holds > 0)
        leave_as(READER, lock);
    CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
    leave_as(READER, lock);
    check_rwlock_idle(lock);
}

static void *read_three_times(void *lock)
{
    return enter_as(READER, enter_as(READER, enter_as(READER, lock)));
}

static void *write_once(void *lock)
{
    return enter_as(WRITER, lock);
}

TEST(any_thread_may_unlock_a_rwlock)
{
    spinpark_rwlock_t *lock = new_rwlock(0);

    leave_as(WRITER, join_thread(start_thread(write_once, lock)));
    join_thread(start_thread(read_three_times, lock));
    for (int i = 0; i < 3; i++)
        leave_as(READER, lock);
    check_rwlock_idle(lock);
}

TEST(read_locks_on_many_rwlocks_are_kept_apart)
{
    spinpark_rwlock_t *locks[ENOUGH_TO_COLLIDE];

    for (size_t i = 0; i < COUNT_OF(locks); i++)
        locks[i] = read_three_times(new_rwlock(0));
    for (size_t i = 0; i < COUNT_OF(locks); i++) {
        spinpark_rwlock_t *lock = locks[i * 7 % COUNT_OF(locks)];
        leave_as(READER, lock);
        leave_as(READER, lock);
        CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
        leave_as(READER, lock);
        CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), 0);
    }
}
