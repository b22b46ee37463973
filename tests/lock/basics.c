/* What each call returns when nobody has to wait. */
#include "cases.h"
#include "waiter.h"

static void check_life_cycle(spinpark_t *lock)
{
    errno = EDOM;
    CHECK_EQUAL(spinpark_is_locked(lock), 0);
    take(lock);
    CHECK_EQUAL(spinpark_is_locked(lock), 1);
    CHECK_EQUAL(spinpark_trylock(lock), EBUSY);
    CHECK_EQUAL(spinpark_destroy(lock), EBUSY);
    release(lock);
    CHECK_EQUAL(spinpark_trylock(lock), 0);
    CHECK_EQUAL(spinpark_is_locked(lock), 1);
    release(lock);
    CHECK_EQUAL(spinpark_is_locked(lock), 0);
    CHECK_EQUAL(spinpark_destroy(lock), 0);
    CHECK_EQUAL(errno, EDOM);
}

TEST(four_zero_bytes_are_a_free_lock)
{
#if defined(__hppa) || defined(__hppa__)
    skip("on PA-RISC a lock is larger and needs its initialiser");
#endif
    static spinpark_t lock;
    CHECK_EQUAL(sizeof lock, 4);
    check_life_cycle(&lock);
}

TEST(initialiser_gives_a_free_lock_at_any_offset)
{
    static struct {
        uint32_t before;
        spinpark_t lock;
    } locks[] = {{1, SPINPARK_INIT}, {1, SPINPARK_INIT}, {1, SPINPARK_INIT}, {1, SPINPARK_INIT}};

    for (size_t i = 0; i < COUNT_OF(locks); i++)
        check_life_cycle(&locks[i].lock);
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        CHECK_EQUAL(locks[i].before, 1);
}

TEST(init_makes_a_free_lock_of_any_memory)
{
    spinpark_t lock;
    for (int byte = 0; byte < 256; byte++) {
        memset(&lock, byte, sizeof lock);
        CHECK_EQUAL(spinpark_init(&lock, byte % 3 ? 0 : SPINPARK_SHARED), 0);
        check_life_cycle(&lock);
    }
}

TEST(init_refuses_unknown_flags_and_leaves_the_lock_alone)
{
    spinpark_t *lock = new_held_lock(0);
    for (unsigned flag = SPINPARK_SHARED << 1; flag; flag <<= 1)
        CHECK_EQUAL(spinpark_init(lock, flag | SPINPARK_SHARED), EINVAL);
    CHECK_EQUAL(spinpark_is_locked(lock), 1);
}

TEST(trylock_fails_while_another_thread_or_process_holds)
{
    spinpark_t *lock = new_held_lock(SPINPARK_SHARED);
    CHECK_EQUAL(finish_waiter(start_waiter_with(spinpark_trylock, lock, IN_PROCESS)), EBUSY);
    CHECK_EQUAL(finish_waiter(start_waiter_with(spinpark_trylock, lock, IN_THREAD)), EBUSY);
    release(lock);
    CHECK_EQUAL(finish_waiter(start_waiter_with(spinpark_trylock, lock, IN_THREAD)), 0);
}

TEST(lock_with_sleepers_still_reads_as_held)
{
    spinpark_t *lock = new_held_lock(0);
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    CHECK_EQUAL(spinpark_is_locked(lock), 1);
    CHECK_EQUAL(spinpark_trylock(lock), EBUSY);
    CHECK_EQUAL(spinpark_destroy(lock), EBUSY);
    hand_over(lock, waiter);
    check_life_cycle(lock);
}

TEST(version_is_three_numbers)
{
    const char *rest = spinpark_version();
    for (int part = 0; part < 3; part++) {
        const size_t digits = strspn(rest, "0123456789");
        CHECK(digits > 0);
        CHECK_EQUAL(rest[digits], part < 2 ? '.' : '\0');
        rest += digits + 1;
    }
}
