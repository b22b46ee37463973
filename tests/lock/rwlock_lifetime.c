/* A reader-writer lock whose memory goes away, or that is held across fork(). */
#include "cases.h"
#include "visitor.h"

/* The first hold is counted in the lock. The later ones overlap it, and may be kept elsewhere. */
#define OVERLAPPING 4

static void *write_and_unmap(void *lock)
{
    leave_as(WRITER, enter_as(WRITER, lock));
    CHECK_EQUAL(spinpark_rwlock_destroy(lock), 0);
    CHECK_EQUAL(mprotect(lock, sizeof(spinpark_rwlock_t), PROT_NONE), 0);
    return NULL;
}

TEST(next_writer_can_unmap_a_rwlock_before_the_unlock_returns)
{
    turn_rescue_off();
    for (unsigned trial = 0; trial < 120; trial++) {
        const struct role *holder = trial % 3 ? READER : WRITER;
        const int holds = trial % 3 == 2 ? OVERLAPPING : 1;
        spinpark_rwlock_t *lock = new_rwlock(trial % 2 ? SPINPARK_SHARED : 0);

        for (int i = 0; i < holds; i++)
            enter_as(holder, lock);
        const pthread_t thread = start_thread(write_and_unmap, lock);
        burn_ns(US(trial * 3));
        for (int i = 0; i < holds; i++)
            leave_as(holder, lock);
        join_thread(thread);
    }
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *read_and_end(void *lock)
{
    return enter_as(READER, lock);
}

static spinpark_rwlock_t *abandon_read_locks(spinpark_rwlock_t *lock)
{
    CHECK_EQUAL(spinpark_rwlock_init(lock, 0), 0);
    for (int i = 0; i < OVERLAPPING; i++) {
        enter_as(READER, lock);
        join_thread(start_thread(read_and_end, lock));
    }
    return lock;
}

/* A fork is when the library would follow any address that it had kept. */
TEST(memory_of_a_held_rwlock_is_never_touched_again)
{
    spinpark_rwlock_t *lock = abandon_read_locks(new_rwlock(0));

    CHECK_EQUAL(mprotect(lock, sizeof *lock, PROT_NONE), 0);
    join_process(start_process(do_nothing, NULL));
    check_rwlock_idle(new_rwlock(0));
}

TEST(new_rwlock_forgets_the_holds_that_were_abandoned_at_its_address)
{
    static const spinpark_rwlock_t fresh = SPINPARK_RWLOCK_INIT;

    for (int holds = 0; holds <= OVERLAPPING; holds++) {
        spinpark_rwlock_t *lock = abandon_read_locks(new_rwlock(0));

        if (holds % 2)
            *lock = fresh;
        else
            CHECK_EQUAL(spinpark_rwlock_init(lock, 0), 0);
        for (int i = 0; i < holds; i++)
            enter_as(READER, lock);
        for (int i = 0; i < holds; i++) {
            CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
            leave_as(READER, lock);
        }
        check_rwlock_idle(lock);
    }
}

TEST(one_read_unlock_too_many_is_refused_and_harms_nothing)
{
    for (int holds = 0; holds <= OVERLAPPING; holds++) {
        spinpark_rwlock_t *lock = new_rwlock(0);

        for (int i = 0; i < holds; i++)
            enter_as(READER, lock);
        for (int i = 0; i < holds; i++)
            leave_as(READER, lock);
        CHECK_EQUAL(spinpark_rwlock_rdunlock(lock), EPERM);
        enter_as(WRITER, lock);
        CHECK_EQUAL(spinpark_rwlock_rdunlock(lock), EPERM);
        leave_as(WRITER, lock);
        check_rwlock_idle(lock);
    }
}

/* ---- Forks ---- */

static spinpark_rwlock_t inherited = SPINPARK_RWLOCK_INIT;

static struct {
    const struct role *holder;
    int holds;
} parent;

static void hold(const struct role *holder, int holds)
{
    parent.holder = holder;
    parent.holds = holds;
    for (int i = 0; i < holds; i++)
        enter_as(holder, &inherited);
}

static void unlock_holds(void)
{
    for (int i = 0; i < parent.holds; i++)
        leave_as(parent.holder, &inherited);
}

/* Readers overlap first, since a writer would sweep up any hold that was left over. */
static void check_usable(void)
{
    hold(READER, OVERLAPPING);
    unlock_holds();
    hold(READER, OVERLAPPING);
    CHECK_EQUAL(spinpark_rwlock_trywrlock(&inherited), EBUSY);
    unlock_holds();
    check_rwlock_idle(&inherited);
    CHECK_EQUAL(spinpark_rwlock_destroy(&inherited), 0);
}

static void *initialise(void *unused)
{
    CHECK_EQUAL(spinpark_rwlock_init(&inherited, 0), 0);
    check_usable();
    return unused;
}

static void *zero(void *unused)
{
    static const spinpark_rwlock_t fresh = SPINPARK_RWLOCK_INIT; /* zeroes, except on PA-RISC */

    inherited = fresh;
    check_usable();
    return unused;
}

/* A writer that was waiting for the parent's readers is given up by each of the next three. */
static void *unlock_and_try(void *role)
{
    unlock_holds();
    CHECK_EQUAL(((const struct role *)role)->trylock(&inherited), 0);
    leave_as(role, &inherited);
    check_usable();
    return NULL;
}

static void *unlock_and_wait_briefly(void *role)
{
    unlock_holds();
    CHECK_EQUAL(((const struct role *)role)->lock_for(&inherited, MS(1)), 0);
    leave_as(role, &inherited);
    check_usable();
    return NULL;
}

static void *unlock_and_wait(void *role)
{
    unlock_holds();
    leave_as(role, enter_as(role, &inherited));
    check_usable();
    return NULL;
}

static void check_children_that_start_afresh(void)
{
    join_process(start_process(initialise, NULL));
    join_process(start_process(zero, NULL));
}

static void check_children(void)
{
    check_children_that_start_afresh();
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        join_process(start_process(unlock_and_try, (void *)&roles[i]));
        join_process(start_process(unlock_and_wait_briefly, (void *)&roles[i]));
        join_process(start_process(unlock_and_wait, (void *)&roles[i]));
    }
}

TEST(rwlock_held_across_fork_is_usable_in_the_child)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        hold(&roles[i], 1);
        check_children();
        unlock_holds();
    }
    check_usable();
}

static void check_fork_with_a_waiter(const struct role *holder, int holds,
                                     const struct role *waiter)
{
    turn_rescue_off();
    hold(holder, holds);
    struct visitor *visitor = park_visitor(waiter, &inherited);
    check_children();
    unlock_holds();
    CHECK_EQUAL(finish_visitor(visitor), 0);
}

TEST(rwlock_with_a_waiter_in_the_parent_is_usable_in_the_child)
{
    for (const struct conflict *each = conflicts; each->holder; each++)
        check_fork_with_a_waiter(each->holder, 1, each->waiter);
    check_fork_with_a_waiter(READER, OVERLAPPING, WRITER);
}

static void *read_beside_inherited_hold(void *tries_first)
{
    if (tries_first)
        CHECK_EQUAL(spinpark_rwlock_tryrdlock(&inherited), 0);
    CHECK_EQUAL(finish_visitor(start_visitor(READER, &inherited, UNTIMED, IN_THREAD)), 0);
    return NULL;
}

TEST(writer_that_waits_in_the_parent_keeps_no_reader_out_in_the_child)
{
    if (THREAD_SANITIZED || is_emulated())
        skip("here the child of a process with several threads cannot start one");
    turn_rescue_off();
    hold(READER, 1);
    struct visitor *writer = park_visitor(WRITER, &inherited);
    join_process(start_process(read_beside_inherited_hold, NULL));
    join_process(start_process(read_beside_inherited_hold, writer));
    unlock_holds();
    CHECK_EQUAL(finish_visitor(writer), 0);
}

static void *keep_asking_to_write(void *unused)
{
    for (uint64_t turn = 0;; turn++)
        CHECK_EQUAL(spinpark_rwlock_wrlock_for(&inherited, turn % 3 * US(10)), ETIMEDOUT);
    return unused;
}

static void *read_in_every_way(void *lets_go_first)
{
    if (lets_go_first)
        unlock_holds();
    else
        leave_as(READER, enter_as(READER, &inherited));
    CHECK_EQUAL(spinpark_rwlock_tryrdlock(&inherited), 0);
    leave_as(READER, &inherited);
    leave_as(READER, enter_as(READER, &inherited));
    return NULL;
}

TEST(child_can_read_wherever_in_its_call_the_parents_writer_was)
{
    hold(READER, 1);
    (void)start_thread(keep_asking_to_write, NULL);
    for (int forks = 0; forks < 300; forks++)
        join_process(start_process(read_in_every_way, forks % 2 ? &inherited : NULL));
}

TEST(rwlock_with_overlapping_readers_is_usable_in_the_child)
{
    struct visitor *readers[OVERLAPPING];

    hold(READER, OVERLAPPING);
    check_children();
    for (int i = 0; i < OVERLAPPING; i++)
        readers[i] = await_entry(start_visitor(READER, &inherited, UNTIMED, IN_THREAD));
    check_children_that_start_afresh();
    for (int i = 0; i < OVERLAPPING; i++)
        CHECK_EQUAL(finish_visitor(readers[i]), 0);
    unlock_holds();
    check_usable();
}

/* ---- A waiter that is killed ---- */

TEST(killed_waiter_leaves_a_shared_rwlock_usable)
{
    set("SPINPARK_RESCUE_AFTER", "5ms");
    for (const struct conflict *each = conflicts; each->holder; each++) {
        spinpark_rwlock_t *lock = enter_as(each->holder, new_rwlock(SPINPARK_SHARED));
        struct visitor *victim = start_visitor(each->waiter, lock, UNTIMED, IN_PROCESS);

        await_sleep(victim->process);
        kill_process(victim->process);
        make_way(each->holder, lock, start_visitor(WRITER, lock, UNTIMED, IN_PROCESS));
        check_rwlock_idle(lock);
    }
}

TEST(killed_writer_keeps_no_reader_out_while_an_older_one_stays)
{
    set("SPINPARK_RESCUE_AFTER", "5ms");
    /* A fallback cannot tell at once whether another process has a sleeper. */
    for (int tries_first = 0; tries_first <= !getenv("SIMULATE_AWKWARDLY"); tries_first++) {
        spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(SPINPARK_SHARED));
        struct visitor *victim = start_visitor(WRITER, lock, UNTIMED, IN_PROCESS);

        await_sleep(victim->process);
        kill_process(victim->process);
        if (tries_first)
            CHECK_EQUAL(spinpark_rwlock_tryrdlock(lock), 0);
        CHECK_EQUAL(finish_visitor(start_visitor(READER, lock, UNTIMED, IN_THREAD)), 0);
    }
}
