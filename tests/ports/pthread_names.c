/* spinpark_pthread.h gives a program written for POSIX spinlocks the library's own. */
#include "cases.h"
#include "waiter.h"

#include "spinpark_pthread.h"

static void check_posix_names(int pshared, enum place place)
{
    pthread_spinlock_t *lock = shared_memory(sizeof *lock);

    turn_rescue_off();
    CHECK_EQUAL(pthread_spin_init(lock, pshared), 0);
    CHECK_EQUAL(pthread_spin_lock(lock), 0);
    CHECK(spinpark_is_locked(lock));
    CHECK_EQUAL(pthread_spin_trylock(lock), EBUSY);

    struct waiter *waiter = start_waiter_with(pthread_spin_lock, lock, place);
    AWAIT(parks_of(waiter) > 0);
    let_sleep_deepen();
    CHECK_EQUAL(pthread_spin_unlock(lock), 0);
    CHECK_EQUAL(finish_waiter(waiter), 0);
    CHECK_EQUAL(pthread_spin_destroy(lock), 0);
}

TEST(posix_names_serve_threads)
{
    check_posix_names(PTHREAD_PROCESS_PRIVATE, IN_THREAD);
}

TEST(posix_names_serve_processes)
{
    check_posix_names(PTHREAD_PROCESS_SHARED, IN_PROCESS);
}
