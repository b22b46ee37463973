/*
 * Each way of handing a reader-writer lock over publishes what it guards. Nothing else orders these
 * threads, so ThreadSanitizer reports any link that is missing. It sees one process, and must not
 * depend on the steps of another.
 */
#include "cases.h"
#include "stall.h"
#include "visitor.h"

static spinpark_rwlock_t *lock;
static volatile int *guarded;

static void prepare_lock(void)
{
    lock = new_rwlock(SPINPARK_SHARED);
    guarded = shared_memory(sizeof *guarded);
}

static void *take_turn(void *role)
{
    enter_as(role, lock);
    const int seen = *guarded;
    if (role == WRITER)
        *guarded = seen + 1;
    leave_as(role, lock);
    return NULL;
}

/* ---- By way of another process ---- */

static int may_start;

static void *take_turn_later(void *role)
{
    AWAIT(GLIMPSE(may_start));
    return take_turn(role);
}

static void check_hand_over(const struct conflict *roles_here, const struct role *between)
{
    prepare_lock();
    may_start = 0;
    const pthread_t thread = start_thread(take_turn_later, (void *)roles_here->waiter);
    take_turn((void *)roles_here->holder);
    join_process(start_process(take_turn, (void *)between));
    HINT(may_start, 1);
    join_thread(thread);
    CHECK_EQUAL(*guarded, (roles_here->holder == WRITER) + (between == WRITER) +
                              (roles_here->waiter == WRITER));
}

TEST(rwlock_orders_memory_across_the_turn_of_another_process)
{
    for (const struct conflict *each = conflicts; each->holder; each++) {
        check_hand_over(each, READER);
        check_hand_over(each, WRITER);
    }
}

/* ---- Past writers that stall ---- */

/* The writer has waited for a reader, and does not come for the lock now that it is free. */
static pthread_t stall_a_writer(void)
{
    const uint64_t parks = counters().parks;

    enter_as(READER, lock);
    const pthread_t writer = start_thread(take_turn, (void *)WRITER);
    AWAIT(counters().parks > parks);
    CHECK_EQUAL(pthread_kill(writer, SIGUSR1), 0);
    AWAIT(GLIMPSE(is_stalled));
    leave_as(READER, lock);
    return writer;
}

static void resume(pthread_t writer)
{
    HINT(is_stalled, 0);
    join_thread(writer);
}

enum step {
    STARTED,
    FIRST_OVERTAKEN,
    SECOND_STALLED,
    FIRST_DONE
};

static int *step;

static void *stall_the_second_writer(void *unused)
{
    AWAIT(PEEK(*step) == FIRST_OVERTAKEN);
    const pthread_t second = stall_a_writer();
    POST(*step, SECOND_STALLED);
    AWAIT(PEEK(*step) == FIRST_DONE);
    resume(second);
    return unused;
}

/* The first writer resumes in the place that the second, in another process, has left. */
TEST(stalled_writer_sees_the_writes_that_overtook_it)
{
    prepare_lock();
    step = shared_memory(sizeof *step);
    handle_signal(SIGUSR1, stall);
    set("SPINPARK_RESCUE_AFTER", "5ms");
    /* A parked writer could stall inside the posix back end's mutex, and hold everyone up. */
    set("SPINPARK_PARK", "sleep");
    const pid_t process = start_process(stall_the_second_writer, NULL);

    const pthread_t first = stall_a_writer();
    take_turn((void *)WRITER);
    POST(*step, FIRST_OVERTAKEN);
    AWAIT(PEEK(*step) == SECOND_STALLED);
    resume(first);
    POST(*step, FIRST_DONE);
    join_process(process);
    CHECK_EQUAL(*guarded, 3);
    check_rwlock_idle(lock);
}
