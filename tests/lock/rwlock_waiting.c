/* Who waits for whom on a reader-writer lock, and that each wait ends. The rescue is off. */
#include "cases.h"
#include "visitor.h"

#define BRIEFLY MS(15)

static void check_woken(spinpark_rwlock_t *held, spinpark_rwlock_t *awaited, enum place place)
{
    turn_rescue_off();
    for (const struct conflict *each = conflicts; each->holder; each++) {
        enter_as(each->holder, held);
        struct visitor *visitor = start_visitor(each->waiter, awaited, UNTIMED, place);
        let_sleep_deepen();
        make_way(each->holder, held, visitor);
        check_rwlock_idle(held);
    }
}

TEST(rwlock_wakes_a_thread_in_any_park_mode)
{
    static const char *const modes[] = {"sleep", "never", "kernel"};
    spinpark_rwlock_t *lock = new_rwlock(0);

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        CHECK_EQUAL(counters().wakes, 0);
        set("SPINPARK_PARK", modes[i]);
        check_woken(lock, lock, IN_THREAD);
    }
}

TEST(rwlock_wakes_a_process)
{
    spinpark_rwlock_t *lock = new_rwlock(SPINPARK_SHARED);
    check_woken(lock, lock, IN_PROCESS);
}

TEST(rwlock_wakes_a_waiter_on_another_mapping)
{
    const int file = shared_file(sizeof(spinpark_rwlock_t));
    spinpark_rwlock_t *lock = map_shared(sizeof *lock, file);

    CHECK_EQUAL(spinpark_rwlock_init(lock, SPINPARK_SHARED), 0);
    check_woken(lock, map_shared(sizeof *lock, file), IN_THREAD);
}

static void check_readers_share(unsigned sharing, enum place place)
{
    spinpark_rwlock_t *lock = enter_as(WRITER, new_rwlock(sharing));
    struct visitor *readers[6];

    /* Half queue behind the writer, and half come when readers are inside. */
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        readers[i] = start_visitor(READER, lock, UNTIMED, place);
        if (i == 2) {
            let_sleep_deepen();
            leave_as(WRITER, lock);
        }
        for (size_t earlier = 0; i >= 2 && earlier <= i; earlier++)
            await_entry(readers[earlier]);
    }
    struct visitor *writer = start_visitor(WRITER, lock, UNTIMED, place);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        sleep_ns(MS(3));
        CHECK(!PEEK(writer->returned));
        CHECK_EQUAL(finish_visitor(readers[i]), 0);
    }
    CHECK_EQUAL(finish_visitor(writer), 0);
    check_rwlock_idle(lock);
}

TEST(readers_are_inside_together_and_a_writer_waits_for_the_last)
{
    turn_rescue_off();
    check_readers_share(SPINPARK_SHARED, IN_PROCESS);
    check_readers_share(0, IN_THREAD);
}

/* ---- Starvation ---- */

static int readers_stop;
static int reads;

static void *keep_reading(void *lock)
{
    while (!PEEK(readers_stop)) {
        enter_as(READER, lock);
        POST(reads, 1);
        sleep_ns(US(500));
        leave_as(READER, lock);
    }
    return NULL;
}

static void check_writer_is_served(void *(*read)(void *))
{
    spinpark_rwlock_t *lock = new_rwlock(0);
    pthread_t threads[6];

    turn_rescue_off();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(read, lock);
    for (int i = 0; i < 10; i++) {
        POST(reads, 0);
        AWAIT(PEEK(reads));
        CHECK_EQUAL(finish_visitor(start_visitor(WRITER, lock, UNTIMED, IN_THREAD)), 0);
    }
    POST(readers_stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
}

TEST(overlapping_readers_do_not_starve_a_writer)
{
    check_writer_is_served(keep_reading);
}

/* A handful of turns would do. The rest are for a scheduler that keeps the waiter off the CPU. */
TEST(holder_that_relocks_a_rwlock_at_once_starves_neither_side)
{
    deny_luck();
    turn_rescue_off();
    for (const struct conflict *each = conflicts; each->holder; each++) {
        spinpark_rwlock_t *lock = enter_as(each->holder, new_rwlock(0));
        struct visitor *visitor = park_visitor(each->waiter, lock);

        POST(visitor->may_leave, 1);
        for (int turns = 0; !PEEK(visitor->returned); turns++) {
            CHECK(turns < 500);
            sleep_ns(US(250));
            leave_as(each->holder, lock);
            enter_as(each->holder, lock);
        }
        leave_as(each->holder, lock);
        CHECK_EQUAL(finish_visitor(visitor), 0);
    }
}

/* ---- Nested reads ---- */

TEST(second_read_lock_passes_a_waiting_writer_and_a_first_does_not)
{
    turn_rescue_off();
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        spinpark_rwlock_t *lock = enter_as(READER, enter_as(READER, new_rwlock(sharing)));
        struct visitor *writer = park_visitor(WRITER, lock);

        CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
        for (int i = 0; i < 1000; i++)
            leave_as(READER, enter_as(READER, lock));
        CHECK_EQUAL(finish_visitor(start_visitor(READER, lock, 0, IN_THREAD)), ETIMEDOUT);
        leave_as(READER, lock);
        leave_as(READER, lock);
        make_way(READER, lock, writer);
        check_rwlock_idle(lock);
    }
}

TEST(second_read_lock_is_granted_however_many_locks_and_writers_there_are)
{
    static spinpark_rwlock_t others[300];
    struct visitor *writers[12];

    turn_rescue_off();
    for (int keeps_others = 0; keeps_others <= 1; keeps_others++) {
        spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));

        for (size_t i = 0; i < COUNT_OF(others); i++) {
            CHECK_EQUAL(spinpark_rwlock_init(&others[i], 0), 0);
            enter_as(READER, &others[i]);
            if (!keeps_others)
                leave_as(READER, &others[i]);
        }
        for (size_t i = 0; i < COUNT_OF(writers); i++) {
            writers[i] = park_visitor(WRITER, lock);
            POST(writers[i]->may_leave, 1);
        }
        CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, PATIENCE), 0);
        leave_as(READER, lock);
        leave_as(READER, lock);
        for (size_t i = 0; i < COUNT_OF(writers); i++)
            CHECK_EQUAL(finish_visitor(writers[i]), 0);
    }
}

static void *keep_reading_twice(void *lock)
{
    while (!PEEK(readers_stop)) {
        enter_as(READER, lock);
        sleep_ns(US(200));
        enter_as(READER, lock);
        POST(reads, 1);
        sleep_ns(US(200));
        leave_as(READER, lock);
        leave_as(READER, lock);
    }
    return NULL;
}

TEST(nested_readers_do_not_starve_a_writer)
{
    check_writer_is_served(keep_reading_twice);
}

static void *release_read_lock(void *lock)
{
    leave_as(READER, lock);
    return NULL;
}

TEST(second_read_lock_is_granted_after_others_have_released_earlier_ones)
{
    for (unsigned trial = 0; trial < 6; trial++) {
        spinpark_rwlock_t *lock = new_rwlock(trial % 2 ? SPINPARK_SHARED : 0);

        for (unsigned released = 0; released <= trial / 2; released++)
            join_thread(start_thread(release_read_lock, enter_as(READER, lock)));
        struct visitor *writer = park_visitor(WRITER, enter_as(READER, lock));
        CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
        leave_as(READER, lock);
        make_way(READER, lock, writer);
    }
}

#define SEEMING_HOLDERS 5

static enum pretence {
    RELEASED_BY_ANOTHER,
    ZEROED,
    HOLDS_MANY_OTHERS,
    PRETENCES
} pretence;

static pthread_barrier_t pretending;

static void hold_many_others(void)
{
    spinpark_rwlock_t *others = shared_memory(100 * sizeof *others);

    for (int i = 0; i < 100; i++) {
        CHECK_EQUAL(spinpark_rwlock_init(&others[i], 0), 0);
        enter_as(READER, &others[i]);
    }
}

/* Its holds are long and overlap the others'. Each ends with one that is truly nested. */
static void *keep_reading_slowly(void *lock)
{
    for (const int own = __atomic_add_fetch(&reads, 1, __ATOMIC_RELAXED); !PEEK(readers_stop);) {
        if (spinpark_rwlock_rdlock_for(lock, pretence == ZEROED ? MS(1) : PATIENCE) != 0)
            continue;
        sleep_ns(MS(20) + MS(own));
        CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, pretence == ZEROED ? 0 : PATIENCE), 0);
        leave_as(READER, lock);
        leave_as(READER, lock);
    }
    return NULL;
}

static void *seem_to_hold_and_keep_reading(void *lock)
{
    if (pretence == HOLDS_MANY_OTHERS)
        hold_many_others();
    else
        enter_as(READER, lock);
    if (pretence == RELEASED_BY_ANOTHER)
        join_thread(start_thread(release_read_lock, lock));
    (void)pthread_barrier_wait(&pretending);
    (void)pthread_barrier_wait(&pretending);
    return keep_reading_slowly(lock);
}

static void *write_among_seeming_holders(void *unused)
{
    spinpark_rwlock_t *lock = new_rwlock(0);
    pthread_t threads[SEEMING_HOLDERS];

    CHECK_EQUAL(pthread_barrier_init(&pretending, NULL, SEEMING_HOLDERS + 1), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(seem_to_hold_and_keep_reading, lock);
    (void)pthread_barrier_wait(&pretending);
    if (pretence == ZEROED)
        *lock = (spinpark_rwlock_t)SPINPARK_RWLOCK_INIT; /* zeroes, except on PA-RISC */
    enter_as(READER, lock);
    (void)pthread_barrier_wait(&pretending);
    AWAIT(PEEK(reads) == SEEMING_HOLDERS);
    sleep_ns(MS(50));
    leave_as(READER, lock);
    CHECK_EQUAL(finish_visitor(start_visitor(WRITER, lock, UNTIMED, IN_THREAD)), 0);
    POST(readers_stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    return unused;
}

TEST(readers_that_only_seem_nested_do_not_starve_a_writer)
{
    pid_t processes[PRETENCES];

    for (pretence = 0; pretence < PRETENCES; pretence++)
        processes[pretence] = start_process(write_among_seeming_holders, NULL);
    for (size_t i = 0; i < PRETENCES; i++)
        join_process(processes[i]);
}

TEST(children_forked_under_a_shared_read_lock_do_not_starve_a_writer)
{
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(SPINPARK_SHARED));
    pid_t children[SEEMING_HOLDERS];

    for (reads = 0; reads < SEEMING_HOLDERS; reads++)
        children[reads] = start_process(keep_reading_slowly, lock);
    sleep_ns(MS(50));
    leave_as(READER, lock);
    CHECK_EQUAL(finish_visitor(start_visitor(WRITER, lock, UNTIMED, IN_THREAD)), 0);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        kill_process(children[i]);
}

/* The first to start nests once, the second deeply, and the third among many other holds. */
static void *keep_nesting_in_no_time(void *lock)
{
    enter_as(READER, lock);
    const int own = __atomic_add_fetch(&reads, 1, __ATOMIC_RELAXED);
    const int depth = own == 2 ? 50 : 1;

    if (own == 3)
        hold_many_others();
    (void)pthread_barrier_wait(&pretending);
    for (; !PEEK(readers_stop); sleep_ns(MS(1))) {
        for (int i = 0; i < depth; i++)
            CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
        for (int i = 0; i < depth; i++)
            leave_as(READER, lock);
    }
    return release_read_lock(lock);
}

static void *nest_behind_a_patient_writer(void *lock)
{
    pthread_t threads[3];

    CHECK_EQUAL(pthread_barrier_init(&pretending, NULL, COUNT_OF(threads) + 1), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(keep_nesting_in_no_time, lock);
    AWAIT(PEEK(reads) == COUNT_OF(threads));
    struct visitor *writer = park_visitor(WRITER, lock);
    (void)pthread_barrier_wait(&pretending);
    sleep_ns(MS(1500));
    CHECK(!PEEK(writer->returned));
    POST(readers_stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(finish_visitor(writer), 0);
    return NULL;
}

TEST(second_read_lock_is_granted_at_once_however_long_the_writer_waits)
{
    const pid_t other = start_process(nest_behind_a_patient_writer, new_rwlock(SPINPARK_SHARED));

    nest_behind_a_patient_writer(new_rwlock(0));
    join_process(other);
}

/* If each waited twice as long as the last, this would take minutes. */
TEST(readers_that_a_holder_waits_for_get_past_a_writer_one_after_another)
{
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    struct visitor *writer = park_visitor(WRITER, lock);

    for (int i = 0; i < 10; i++)
        CHECK_EQUAL(finish_visitor(start_visitor(READER, lock, UNTIMED, IN_THREAD)), 0);
    make_way(READER, lock, writer);
}

/* ---- Tries ---- */

static void *keep_trying_to_read(void *lock)
{
    while (spinpark_rwlock_tryrdlock(lock) != 0)
        continue;
    while (!PEEK(readers_stop)) {
        CHECK_EQUAL(spinpark_rwlock_tryrdlock(lock), 0);
        leave_as(READER, lock);
    }
    leave_as(READER, lock);
    return NULL;
}

TEST(try_to_read_succeeds_while_queued_readers_are_let_in)
{
    if (HAS_INNER_SPINLOCK)
        skip("this CPU's lock cannot say that its holder is a reader");
    for (unsigned trial = 0; trial < 40; trial++) {
        spinpark_rwlock_t *lock = enter_as(WRITER, new_rwlock(trial % 2));
        struct visitor *readers[8];

        for (size_t i = 0; i < COUNT_OF(readers); i++)
            readers[i] = park_visitor(READER, lock);
        POST(readers_stop, 0);
        const pthread_t trier = start_thread(keep_trying_to_read, lock);
        leave_as(WRITER, lock);
        for (size_t i = 0; i < COUNT_OF(readers); i++)
            CHECK_EQUAL(finish_visitor(readers[i]), 0);
        POST(readers_stop, 1);
        join_thread(trier);
    }
}

/* ---- Timeouts ---- */

TEST(rwlock_times_out_on_the_monotonic_clock_whatever_interrupts_it)
{
    turn_rescue_off();
    handle_signal(SIGUSR1, ignore_signal);
    for (const struct conflict *each = conflicts; each->holder; each++) {
        spinpark_rwlock_t *lock = enter_as(each->holder, new_rwlock(0));
        const uint64_t deadline = now_ns() + BRIEFLY;

        CHECK_EQUAL(each->waiter->lock_until(lock, deadline), ETIMEDOUT);
        CHECK(now_ns() >= deadline);

        struct visitor *visitor = start_visitor(each->waiter, lock, BRIEFLY, IN_THREAD);
        AWAIT(PEEK(visitor->returned) || pthread_kill(visitor->thread, SIGUSR1) != 0);
        CHECK_EQUAL(finish_visitor(visitor), ETIMEDOUT);
        CHECK(visitor->waited >= BRIEFLY);

        visitor = start_visitor(each->waiter, lock, UINT64_MAX - 1, IN_THREAD);
        let_sleep_deepen();
        make_way(each->holder, lock, visitor);
        check_rwlock_idle(lock);
    }
}

static void await_writers_arrival(struct visitor *writer)
{
    while (!PEEK(writer->returned) && spinpark_rwlock_tryrdlock(writer->lock) == 0) {
        leave_as(READER, writer->lock);
        sleep_ns(US(20));
    }
}

TEST(reader_behind_a_writer_that_times_out_enters_at_once)
{
    turn_rescue_off();
    for (enum place place = IN_THREAD; place <= IN_PROCESS; place++) {
        spinpark_rwlock_t *lock = new_rwlock(place == IN_THREAD ? 0 : SPINPARK_SHARED);

        enter_as(READER, lock);
        struct visitor *writer = start_visitor(WRITER, lock, MS(40), place);
        await_writers_arrival(writer);
        struct visitor *first = start_visitor(READER, lock, UNTIMED, place);
        struct visitor *second = start_visitor(READER, lock, UNTIMED, place);
        CHECK_EQUAL(finish_visitor(writer), ETIMEDOUT);
        await_entry(first);
        await_entry(second);
        CHECK_EQUAL(finish_visitor(first) + finish_visitor(second), 0);
        leave_as(READER, lock);
        check_rwlock_idle(lock);
    }
}

TEST(reader_enters_when_a_writers_timeout_races_an_unlock)
{
    const uint64_t ends_at = now_ns() + MS(2000);
    spinpark_rwlock_t *lock = new_rwlock(0);

    turn_rescue_off();
    for (unsigned trial = 0; trial < 150 && (trial < 20 || now_ns() < ends_at); trial++) {
        const struct role *holder = trial % 4 ? READER : WRITER;
        struct visitor *writer = start_visitor(WRITER, enter_as(holder, lock), MS(1), IN_THREAD);

        POST(writer->may_leave, 1);
        await_writers_arrival(writer);
        struct visitor *reader = start_visitor(READER, lock, UNTIMED, IN_THREAD);
        while (now_ns() < writer->started_at + MS(1) - US(30) + US(trial * 7 % 150))
            continue;
        leave_as(holder, lock);
        CHECK_EQUAL(finish_visitor(reader), 0);
        const int result = finish_visitor(writer);
        CHECK(result == 0 || result == ETIMEDOUT);
        check_rwlock_idle(lock);
    }
}
