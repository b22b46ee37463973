/* Who waits for whom on a reader-writer lock, and that each wait ends. The rescue is off. */
#include "cases.h"
#include "stall.h"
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

/* The old holds take several of the writer's rounds to end. */
static bool writer_goes_before_a_later_reader(void)
{
    spinpark_rwlock_t *lock = new_rwlock(0);
    const int holds = 40;

    for (int i = 0; i < holds; i++)
        enter_as(READER, lock);
    struct visitor *writer = park_visitor(WRITER, lock);
    struct visitor *reader = start_visitor(READER, lock, UNTIMED, IN_THREAD);
    for (int i = 0; i < holds; i++, sleep_ns(MS(10)))
        leave_as(READER, lock);
    const bool reader_has_waited = !PEEK(reader->returned);
    POST(reader->may_leave, 1);
    CHECK_EQUAL(finish_visitor(writer) + finish_visitor(reader), 0);
    return reader_has_waited;
}

TEST(writer_is_not_overtaken_while_older_readers_keep_leaving)
{
    AWAIT(writer_goes_before_a_later_reader());
}

static void *keep_reading_for_long(void *lock)
{
    for (;; leave_as(READER, lock)) {
        enter_as(READER, lock);
        sleep_ns(MS(1100));
    }
    return NULL;
}

static void *keep_writing_impatiently(void *lock)
{
    for (;;)
        if (spinpark_rwlock_wrlock_for(lock, MS(350)) == 0)
            leave_as(WRITER, lock);
    return NULL;
}

TEST(writers_that_keep_timing_out_on_long_reads_do_not_starve_a_patient_one)
{
    spinpark_rwlock_t *lock = new_rwlock(0);

    for (int i = 0; i < 4; i++, sleep_ns(MS(275)))
        CHECK_EQUAL(pthread_detach(start_thread(keep_reading_for_long, lock)), 0);
    for (int i = 0; i < 8; i++, sleep_ns(MS(47)))
        CHECK_EQUAL(pthread_detach(start_thread(keep_writing_impatiently, lock)), 0);
    CHECK_EQUAL(finish_visitor(start_visitor(WRITER, lock, UNTIMED, IN_THREAD)), 0);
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

TEST(holding_a_few_other_locks_lets_no_first_read_pass)
{
    static spinpark_rwlock_t locks[400];
    const size_t held = 12;

    for (size_t i = 0; i < COUNT_OF(locks); i++)
        CHECK_EQUAL(spinpark_rwlock_init(&locks[i], i % 2 ? SPINPARK_SHARED : 0), 0);
    for (size_t i = 0; i < held; i++)
        enter_as(READER, enter_as(READER, &locks[i]));
    for (spinpark_rwlock_t *lock = locks + held; lock < locks + COUNT_OF(locks); lock += 7) {
        struct visitor *holder = await_entry(start_visitor(READER, lock, UNTIMED, IN_THREAD));
        struct visitor *writer = park_visitor(WRITER, lock);

        CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), ETIMEDOUT);
        CHECK_EQUAL(finish_visitor(holder) + finish_visitor(writer), 0);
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

/* So many that some share an entry in any table of the library's. */
TEST(tries_on_many_locks_leave_their_waiting_writers_asleep)
{
    struct visitor *writers[100];

    turn_rescue_off();
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i] =
            park_visitor(WRITER, enter_as(READER, new_rwlock(i % 2 ? SPINPARK_SHARED : 0)));

    const uint64_t wakes = counters().wakes;
    const uint64_t started = now_ns();
    for (size_t i = 0; now_ns() < started + MS(300); i = (i + 1) % COUNT_OF(writers))
        if (spinpark_rwlock_tryrdlock(writers[i]->lock) == 0)
            leave_as(READER, writers[i]->lock);
    CHECK(counters().wakes - wakes < COUNT_OF(writers) * ((now_ns() - started) / MS(10)));
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        make_way(READER, writers[i]->lock, writers[i]);
}

TEST(try_leaves_each_slow_writer_of_another_process_its_turn)
{
    spinpark_rwlock_t *lock = new_rwlock(SPINPARK_SHARED);

    for (int turn = 0; turn < 3; turn++, sleep_ns(MS(150))) {
        struct visitor *holder = await_entry(start_visitor(READER, lock, UNTIMED, IN_PROCESS));
        struct visitor *writer = start_visitor(WRITER, lock, UNTIMED, IN_PROCESS);

        await_sleep(writer->process);
        while (spinpark_rwlock_tryrdlock(lock) == 0)
            leave_as(READER, lock);
        await_sleep(writer->process);
        stop_process(writer->process);
        CHECK_EQUAL(finish_visitor(holder), 0);
        CHECK_EQUAL(spinpark_rwlock_tryrdlock(lock), EBUSY);
        CHECK_EQUAL(kill(writer->process, SIGCONT), 0);
        CHECK_EQUAL(finish_visitor(writer), 0);
    }
}

TEST(writer_that_stalls_keeps_its_turn_for_a_while_and_gets_another)
{
    handle_signal(SIGUSR1, stall);
    set("SPINPARK_PARK", "sleep"); /* or the last reader's wake-up would show that it is away */
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    struct visitor *writer = park_visitor(WRITER, lock);

    CHECK_EQUAL(pthread_kill(writer->thread, SIGUSR1), 0);
    AWAIT(PEEK(is_stalled));
    const uint64_t left_at = now_ns();
    leave_as(READER, lock);
    AWAIT(spinpark_rwlock_tryrdlock(lock) == 0);
    CHECK(now_ns() - left_at > MS(1500));
    POST(is_stalled, 0);
    make_way(READER, lock, writer);
    check_rwlock_idle(lock);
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

static void *release_shortly_before(void *timeout)
{
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    struct visitor *writer = start_visitor(WRITER, lock, *(uint64_t *)timeout, IN_THREAD);
    const uint64_t deadline = writer->started_at + *(uint64_t *)timeout;

    while (now_ns() < deadline - MS(15))
        (void)finish_visitor(start_visitor(READER, lock, MS(5), IN_THREAD));
    leave_as(READER, lock);
    const bool is_timely = now_ns() < deadline;
    CHECK(finish_visitor(writer) == 0 || !is_timely);
    return NULL;
}

/* Some deadlines come while the writer has stepped back for the readers that are queued. */
TEST(timed_writer_gets_a_lock_that_its_readers_leave_in_time)
{
    uint64_t timeouts[24];
    pid_t trials[COUNT_OF(timeouts)];

    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        timeouts[i] = MS(110) + i * MS(38);
        trials[i] = start_process(release_shortly_before, &timeouts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(trials); i++)
        join_process(trials[i]);
}

static void *time_out_at_once(void *lock)
{
    for (uint64_t timeout = 1; timeout < US(3); timeout++)
        CHECK_EQUAL(spinpark_rwlock_wrlock_for(lock, timeout), ETIMEDOUT);
    return NULL;
}

TEST(timed_writer_returns_in_a_child_wherever_in_its_wait_the_parents_writer_was)
{
    static spinpark_rwlock_t lock = SPINPARK_RWLOCK_INIT;
    struct visitor *writer = park_visitor(WRITER, enter_as(READER, &lock));
    const pthread_t reader = start_thread(keep_reading, &lock);

    for (const uint64_t until = now_ns() + MS(800); now_ns() < until; sleep_ns(MS(5)))
        join_process(start_process(time_out_at_once, &lock));
    POST(readers_stop, 1);
    make_way(READER, &lock, writer);
    join_thread(reader);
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
