/* Programs that reach a pthread_spinlock_t by other ways than today's five functions. */
#include "cases.h"
#include "crowd.h"
#include "libc_spin.h"
#include "program.h"

static int libc_free_value(void)
{
    pthread_spinlock_t lock;
    CHECK_EQUAL(LIBC(pthread_spin_init)(&lock, PTHREAD_PROCESS_PRIVATE), 0);
    return lock;
}

TEST(lock_initialised_by_storing_libcs_free_value_starts_free)
{
    struct crowd *crowd = shared_memory(sizeof *crowd);
    crowd->tally.lock = libc_free_value();
    check_idle(&crowd->tally.lock);
    turn_rescue_off();
    finish_crowd(add_members(crowd, IN_THREAD, 4));
}

TEST(idle_lock_holds_exactly_libcs_free_value)
{
    pthread_spinlock_t *lock = new_lock(PTHREAD_PROCESS_PRIVATE);
    CHECK_EQUAL(*lock, libc_free_value());

    set("SPINPARK_FAIR_AFTER", "0");
    take(lock);
    kill_process(park_waiter(lock, IN_PROCESS)->process);
    release(lock);
    CHECK_EQUAL(*lock, libc_free_value());

    take(lock);
    hand_over(lock, park_waiter(lock, IN_THREAD));
    CHECK_EQUAL(*lock, libc_free_value());
    CHECK_EQUAL(pthread_spin_destroy(lock), 0);
    CHECK_EQUAL(*lock, libc_free_value());
}

TEST(zero_filled_lock_behaves_as_under_libc)
{
    static pthread_spinlock_t ours;
    static pthread_spinlock_t theirs;

    CHECK_EQUAL(pthread_spin_trylock(&ours), LIBC(pthread_spin_trylock)(&theirs));
    release(&ours);
    check_idle(&ours);
}

TEST(zero_filled_lock_that_is_stuck_gets_a_hint_about_init)
{
    static pthread_spinlock_t lock;

    if (libc_free_value() == 0)
        skip("a zero-filled lock is free in this libc");
    set("SPINPARK_STUCK_AFTER", "5ms");
    capture_stderr();
    struct waiter *waiter = start_waiter(&lock, IN_THREAD);
    AWAIT(stderr_contains("init"));
    end_capture();
    hand_over(&lock, waiter);
}

TEST(lock_left_with_any_value_that_libc_would_take_is_taken)
{
    static const int leftovers[] = {2, 1000, 0x01010101, INT32_MAX};

    if (libc_free_value() != 1)
        skip("only a libc that counts down takes such locks");
    for (size_t i = 0; i < COUNT_OF(leftovers); i++) {
        pthread_spinlock_t lock = leftovers[i];
        take(&lock);
        CHECK_EQUAL(pthread_spin_trylock(&lock), EBUSY);
        release(&lock);
        CHECK_EQUAL(lock, 1);
    }
}

TEST(lock_left_with_any_value_that_libc_calls_held_is_held)
{
    /* Not INT32_MIN, which glibc's first decrement turns into a value that it takes. */
    static const int leftovers[] = {-1, -2, -0x01000000, -0x7f7f7f80, INT32_MIN + 1};

    turn_rescue_off();
    for (size_t i = 0; i < COUNT_OF(leftovers); i++) {
        pthread_spinlock_t lock = leftovers[i];
        CHECK_EQUAL(pthread_spin_trylock(&lock), EBUSY);
        struct waiter *waiter = park_waiter(&lock, IN_THREAD);
        hand_over(&lock, waiter);
    }
}

TEST(init_and_destroy_accept_whatever_libc_does)
{
    pthread_spinlock_t lock;

    errno = EDOM;
    CHECK_EQUAL(pthread_spin_init(&lock, 12345), 0);
    take(&lock);
    CHECK_EQUAL(pthread_spin_init(&lock, PTHREAD_PROCESS_SHARED), 0);
    take(&lock);
    CHECK_EQUAL(pthread_spin_destroy(&lock), 0);
    CHECK_EQUAL(pthread_spin_destroy(&lock), 0);
    release(&lock);
    CHECK_EQUAL(errno, EDOM);
    check_idle(&lock);
}

TEST(copy_of_a_contended_lock_is_a_lock_of_its_own)
{
    pthread_spinlock_t *lock = new_held_lock(PTHREAD_PROCESS_PRIVATE);

    turn_rescue_off();
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    pthread_spinlock_t copy = PEEK(*lock);
    hand_over(&copy, park_waiter(&copy, IN_THREAD));
    check_idle(&copy);
    hand_over(lock, waiter);
}

#define ADDRESS_OF(function) (__extension__(const void *)(function))

static void check_replaced(const void *function)
{
    CHECK(strstr(file_defining(function), "libspinpark-preload"));
}

TEST(all_five_functions_are_replaced)
{
    check_replaced(ADDRESS_OF(pthread_spin_init));
    check_replaced(ADDRESS_OF(pthread_spin_destroy));
    check_replaced(ADDRESS_OF(pthread_spin_lock));
    check_replaced(ADDRESS_OF(pthread_spin_trylock));
    check_replaced(ADDRESS_OF(pthread_spin_unlock));
}

#if defined(__GLIBC__) && defined(__x86_64__) && defined(__LP64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#elif defined(__GLIBC__) && defined(__i386__)
#define FIRST_VERSION "GLIBC_2.2"
#elif defined(__GLIBC__) && defined(__aarch64__)
#define FIRST_VERSION "GLIBC_2.17"
#endif

#ifdef FIRST_VERSION
#define DECLARE_OLD(name)                                                                          \
    extern __typeof__(name) old_##name;                                                            \
    __asm__(".symver old_" #name ", " #name "@" FIRST_VERSION)
DECLARE_OLD(pthread_spin_init);
DECLARE_OLD(pthread_spin_destroy);
DECLARE_OLD(pthread_spin_lock);
DECLARE_OLD(pthread_spin_trylock);
DECLARE_OLD(pthread_spin_unlock);
#endif

TEST(all_five_functions_are_replaced_for_a_program_linked_against_older_glibc)
{
#ifdef FIRST_VERSION
    check_replaced(ADDRESS_OF(old_pthread_spin_init));
    check_replaced(ADDRESS_OF(old_pthread_spin_destroy));
    check_replaced(ADDRESS_OF(old_pthread_spin_lock));
    check_replaced(ADDRESS_OF(old_pthread_spin_trylock));
    check_replaced(ADDRESS_OF(old_pthread_spin_unlock));
#else
    skip("this libc's first symbol version is not known");
#endif
}
