/* Nested reads and writers both get the lock when it is hard to tell who holds it. */
#include "cases.h"
#include "visitor.h"

static int readers_stop;
static int readers_started;
static pthread_barrier_t in_step;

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

TEST(second_read_lock_is_granted_to_a_thread_whose_later_holds_others_release)
{
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(sharing));
        struct visitor *writer = park_visitor(WRITER, lock);

        for (int i = 0; i < 50; i++) {
            CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
            join_thread(start_thread(release_read_lock, lock));
        }
        make_way(READER, lock, writer);
    }
}

static void *keep_handing_holds_over(void *lock)
{
    for (; !PEEK(readers_stop); POST(readers_started, 1))
        if (spinpark_rwlock_rdlock_for(lock, 0) == 0)
            join_thread(start_thread(release_read_lock, lock));
    return NULL;
}

TEST(second_read_lock_is_granted_while_other_threads_hand_holds_over)
{
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    const pthread_t thread = start_thread(keep_handing_holds_over, lock);

    AWAIT(PEEK(readers_started));
    struct visitor *writer = park_visitor(WRITER, lock);
    for (int i = 0; i < 150; i++, sleep_ns(MS(1))) {
        CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
        leave_as(READER, lock);
    }
    POST(readers_stop, 1);
    join_thread(thread);
    make_way(READER, lock, writer);
}

static void *release_later(void *lock)
{
    sleep_ns(MS(20));
    return release_read_lock(lock);
}

/* Each hold begins before the last has ended, as when one thread starts work and others end it. */
static void *keep_starting_reads(void *lock)
{
    for (; !PEEK(readers_stop); sleep_ns(MS(2)), POST(readers_started, 1))
        CHECK_EQUAL(pthread_detach(start_thread(release_later, enter_as(READER, lock))), 0);
    return NULL;
}

TEST(reader_that_hands_every_hold_over_does_not_starve_a_writer)
{
    spinpark_rwlock_t *lock = new_rwlock(0);
    const pthread_t thread = start_thread(keep_starting_reads, lock);

    for (int i = 0; i < 5; i++) {
        POST(readers_started, 0);
        AWAIT(PEEK(readers_started));
        CHECK_EQUAL(finish_visitor(start_visitor(WRITER, lock, UNTIMED, IN_THREAD)), 0);
    }
    POST(readers_stop, 1);
    join_thread(thread);
    enter_as(WRITER, lock);
}

#define SEEMING_HOLDERS 5

static enum pretence {
    RELEASED_BY_ANOTHER,
    ZEROED,
    HOLDS_MANY_OTHERS,
    PRETENCES
} pretence;

#define MANY 100

static spinpark_rwlock_t *hold_many_others(void)
{
    spinpark_rwlock_t *others = shared_memory(MANY * sizeof *others);

    for (int i = 0; i < MANY; i++) {
        CHECK_EQUAL(spinpark_rwlock_init(&others[i], 0), 0);
        enter_as(READER, &others[i]);
    }
    return others;
}

static void *take_read_lock_among_many(void *lock)
{
    enter_as(READER, lock);
    return hold_many_others();
}

static uint64_t hold_lasts = MS(20);
static bool also_nests;

/* Its holds are long and overlap the others'. */
static void *keep_reading_slowly(void *lock)
{
    const int own = __atomic_add_fetch(&readers_started, 1, __ATOMIC_RELAXED);

    while (!PEEK(readers_stop)) {
        if (spinpark_rwlock_rdlock_for(lock, pretence == ZEROED ? MS(1) : PATIENCE) != 0)
            continue;
        sleep_ns(hold_lasts + hold_lasts / 20 * (uint64_t)own);
        if (also_nests) {
            CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
            leave_as(READER, lock);
        }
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
    (void)pthread_barrier_wait(&in_step);
    (void)pthread_barrier_wait(&in_step);
    return keep_reading_slowly(lock);
}

static void *write_among_seeming_holders(void *is_timed)
{
    spinpark_rwlock_t *lock = new_rwlock(0);
    pthread_t threads[SEEMING_HOLDERS];

    CHECK_EQUAL(pthread_barrier_init(&in_step, NULL, SEEMING_HOLDERS + 1), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(seem_to_hold_and_keep_reading, lock);
    (void)pthread_barrier_wait(&in_step);
    if (pretence == ZEROED)
        *lock = (spinpark_rwlock_t)SPINPARK_RWLOCK_INIT; /* zeroes, except on PA-RISC */
    enter_as(READER, lock);
    (void)pthread_barrier_wait(&in_step);
    AWAIT(PEEK(readers_started) == SEEMING_HOLDERS);
    sleep_ns(MS(50));
    leave_as(READER, lock);
    AWAIT(finish_visitor(start_visitor(WRITER, lock, is_timed ? MS(250) : UNTIMED, IN_THREAD)) ==
          0);
    POST(readers_stop, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    return NULL;
}

static void check_each_pretence(bool writer_is_timed)
{
    pid_t processes[PRETENCES];

    for (pretence = 0; pretence < PRETENCES; pretence++)
        processes[pretence] =
            start_process(write_among_seeming_holders, writer_is_timed ? &pretence : NULL);
    for (size_t i = 0; i < PRETENCES; i++)
        join_process(processes[i]);
}

TEST(readers_that_only_seem_nested_do_not_starve_a_writer)
{
    check_each_pretence(false);
    check_each_pretence(true);
    also_nests = true;
    check_each_pretence(false);
}

TEST(readers_that_only_seem_nested_do_not_starve_a_writer_by_long_holds)
{
    hold_lasts = MS(250);
    check_each_pretence(false);
}

static uint64_t crowds_timeout = UNTIMED;

static void *keep_reading_in_a_crowd(void *lock)
{
    hold_many_others();
    const uint64_t own = (uint64_t)__atomic_add_fetch(&readers_started, 1, __ATOMIC_RELAXED);

    while (!PEEK(readers_stop)) {
        if (spinpark_rwlock_rdlock_for(lock, crowds_timeout) != 0)
            continue;
        sleep_ns(MS(50) + US(20) * own);
        leave_as(READER, lock);
    }
    return NULL;
}

static void check_writer_is_served_in_a_crowd(int size)
{
    pthread_t *threads = shared_memory((size_t)size * sizeof *threads);

    if (sizeof(void *) < 8 || SANITIZED || is_emulated())
        skip("too many threads for here");
    spinpark_rwlock_t *lock = new_rwlock(0);
    for (int i = 0; i < size; i++)
        threads[i] = start_thread(keep_reading_in_a_crowd, lock);
    AWAIT(PEEK(readers_started) == size);
    CHECK_EQUAL(finish_visitor(start_visitor(WRITER, lock, UNTIMED, IN_THREAD)), 0);
    POST(readers_stop, 1);
    for (int i = 0; i < size; i++)
        join_thread(threads[i]);
}

TEST(crowd_of_readers_that_only_seem_nested_does_not_starve_a_writer)
{
    check_writer_is_served_in_a_crowd(1500);
}

TEST(crowd_of_impatient_readers_that_only_seem_nested_does_not_starve_a_writer)
{
    crowds_timeout = MS(20);
    check_writer_is_served_in_a_crowd(2500);
}

static void check_writer_is_served_among_processes(void *(*read)(void *))
{
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(SPINPARK_SHARED));
    pid_t children[SEEMING_HOLDERS];

    for (size_t i = 0; i < COUNT_OF(children); i++, readers_started++)
        children[i] = start_process(read, lock);
    sleep_ns(MS(50));
    leave_as(READER, lock);
    CHECK_EQUAL(finish_visitor(start_visitor(WRITER, lock, UNTIMED, IN_THREAD)), 0);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        kill_process(children[i]);
}

TEST(children_forked_under_a_shared_read_lock_do_not_starve_a_writer)
{
    hold_lasts = MS(300);
    hold_many_others();
    check_writer_is_served_among_processes(keep_reading_slowly);
}

static void *seem_to_hold_in_a_process(void *lock)
{
    if (pretence == HOLDS_MANY_OTHERS)
        hold_many_others();
    else
        join_process(start_process(release_read_lock, enter_as(READER, lock)));
    return keep_reading_slowly(lock);
}

TEST(processes_that_only_seem_nested_do_not_starve_a_writer)
{
    pretence = RELEASED_BY_ANOTHER;
    check_writer_is_served_among_processes(seem_to_hold_in_a_process);
    pretence = HOLDS_MANY_OTHERS;
    check_writer_is_served_among_processes(seem_to_hold_in_a_process);
}

static void *keep_reading_impatiently(void *lock)
{
    enter_as(READER, new_rwlock(SPINPARK_SHARED)); /* at the same offset in its page */
    for (const bool tries = readers_started % 2;; sleep_ns(US(100))) {
        if (tries ? spinpark_rwlock_tryrdlock(lock) : spinpark_rwlock_rdlock_for(lock, US(100)))
            continue;
        sleep_ns(hold_lasts + MS(7) * (uint64_t)readers_started);
        leave_as(READER, lock);
    }
    return NULL;
}

TEST(processes_that_hold_another_lock_and_hardly_wait_do_not_starve_a_writer)
{
    hold_lasts = MS(250);
    check_writer_is_served_among_processes(keep_reading_impatiently);
}

static void *nest_behind_a_writer(void *lock)
{
    struct visitor *writer = park_visitor(WRITER, lock);

    CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
    leave_as(READER, lock);
    make_way(READER, lock, writer);
    return NULL;
}

static void *nest_in_a_grandchild(void *lock)
{
    join_process(start_process(nest_behind_a_writer, lock));
    return NULL;
}

static void *nest_on_a_hold_of_its_own(void *lock)
{
    leave_as(READER, lock);
    return nest_behind_a_writer(enter_as(READER, lock));
}

TEST(second_read_lock_is_granted_through_another_mapping)
{
    static const uint64_t timeouts[] = {0, MS(1), MS(30), UNTIMED};
    const int file = shared_file(sizeof(spinpark_rwlock_t));
    spinpark_rwlock_t *lock = map_shared(sizeof *lock, file);
    spinpark_rwlock_t *alias = map_shared(sizeof *lock, file);

    CHECK_EQUAL(spinpark_rwlock_init(lock, SPINPARK_SHARED), 0);
    for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
        struct visitor *writer = park_visitor(WRITER, enter_as(READER, lock));

        CHECK_EQUAL(spinpark_rwlock_rdlock_for(alias, timeouts[i]), 0);
        leave_as(READER, alias);
        make_way(READER, lock, writer);
    }
}

TEST(second_read_lock_is_granted_to_a_busy_thread_that_releases_the_holds_of_others)
{
    spinpark_rwlock_t *others = hold_many_others();
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    spinpark_rwlock_t *handed = new_rwlock(0);

    for (int i = 0; i < MANY; i++)
        leave_as(READER, &others[i]);
    join_thread(start_thread(take_read_lock_among_many, handed));
    leave_as(READER, handed);
    nest_behind_a_writer(lock);
}

static void check_first_read_times_out(spinpark_rwlock_t *lock)
{
    struct visitor *holder = await_entry(start_visitor(READER, lock, UNTIMED, IN_THREAD));
    struct visitor *writer = park_visitor(WRITER, lock);

    CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), ETIMEDOUT);
    CHECK_EQUAL(finish_visitor(holder) + finish_visitor(writer), 0);
}

TEST(first_read_times_out_whatever_else_the_thread_holds_however_deeply)
{
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        spinpark_rwlock_t *locks = shared_memory(64 * sizeof *locks);

        for (int i = 0; i < 64; i++)
            CHECK_EQUAL(spinpark_rwlock_init(&locks[i], sharing), 0);
        for (int depth = 0; depth < 20000; depth++)
            enter_as(READER, &locks[0]);
        for (spinpark_rwlock_t *lock = locks + 1; lock < locks + 64; lock++)
            check_first_read_times_out(lock);
    }
}

TEST(first_read_times_out_however_deep_the_thread_has_been_in_a_like_lock)
{
    spinpark_rwlock_t *earlier = new_rwlock(SPINPARK_SHARED);
    spinpark_rwlock_t *lock = new_rwlock(SPINPARK_SHARED);

    for (int i = 0; i < 6000; i++)
        CHECK_EQUAL((i < 3000 ? READER->lock : READER->unlock)(earlier), 0);
    check_first_read_times_out(lock);
}

TEST(timed_read_that_may_be_nested_gives_up_once_the_writer_has_the_lock)
{
    spinpark_rwlock_t *lock = new_rwlock(SPINPARK_SHARED);
    struct visitor *writer = start_visitor(WRITER, lock, UNTIMED, IN_THREAD);

    enter_as(READER, new_rwlock(SPINPARK_SHARED)); /* at the same offset in its page */
    hold_many_others();
    AWAIT(PEEK(writer->returned));
    CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, MS(1)), ETIMEDOUT);
    CHECK_EQUAL(finish_visitor(writer), 0);
}

TEST(second_read_lock_is_granted_after_reads_of_any_other_lock_have_failed)
{
    static spinpark_rwlock_t locks[20000];

    for (size_t i = 0; i < COUNT_OF(locks); i++) {
        CHECK_EQUAL(spinpark_rwlock_init(&locks[i], SPINPARK_SHARED), 0);
        enter_as(i ? WRITER : READER, &locks[i]);
        CHECK(!i || spinpark_rwlock_rdlock_for(&locks[i], 0) == ETIMEDOUT);
    }
    nest_behind_a_writer(locks);
}

TEST(second_read_lock_is_granted_however_deep_the_thread_has_been)
{
    for (unsigned trial = 0; trial < 16; trial++) {
        spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(trial % 2 ? SPINPARK_SHARED : 0));
        const unsigned depth = (trial < 8 ? 2046 : 4090) + trial / 2;

        for (unsigned i = 0; i < depth; i++)
            enter_as(READER, lock);
        for (unsigned i = 0; i < depth; i++)
            leave_as(READER, lock);
        nest_behind_a_writer(lock);
    }
}

static void *keep_giving_up_on_writing(void *lock)
{
    for (; !PEEK(readers_stop); POST(readers_started, 1))
        CHECK_EQUAL(spinpark_rwlock_wrlock_for(lock, US(2)), ETIMEDOUT);
    return NULL;
}

TEST(second_read_lock_is_granted_in_no_time_while_writers_come_and_go)
{
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(sharing));

        readers_stop = readers_started = 0;
        const pthread_t writer = start_thread(keep_giving_up_on_writing, lock);
        AWAIT(PEEK(readers_started));
        for (const uint64_t until = now_ns() + MS(200); now_ns() < until; leave_as(READER, lock))
            CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
        POST(readers_stop, 1);
        join_thread(writer);
    }
}

TEST(second_read_lock_is_granted_at_once_in_a_forked_child)
{
    static spinpark_rwlock_t inherited = SPINPARK_RWLOCK_INIT;

    enter_as(READER, &inherited);
    join_process(start_process(nest_behind_a_writer, &inherited));
    join_process(start_process(nest_in_a_grandchild, &inherited));
    join_process(start_process(nest_on_a_hold_of_its_own, &inherited));
    join_process(
        start_process(nest_on_a_hold_of_its_own, enter_as(READER, new_rwlock(SPINPARK_SHARED))));
}

/* The first to start nests once, the second ever deeper, and the third among many other holds. */
static void *keep_nesting_in_no_time(void *lock)
{
    enter_as(READER, lock);
    const int own = __atomic_add_fetch(&readers_started, 1, __ATOMIC_RELAXED);

    if (own == 3)
        hold_many_others();
    (void)pthread_barrier_wait(&in_step);
    for (int depth = 1; !PEEK(readers_stop); sleep_ns(MS(1))) {
        depth = own == 2 ? (depth + 100) % 1500 : 1;
        for (int i = 0; i < depth; i++)
            CHECK_EQUAL(spinpark_rwlock_rdlock_for(lock, 0), 0);
        for (int i = 0; i < depth; i++)
            leave_as(READER, lock);
    }
    return release_read_lock(lock);
}

/* It seems nested as it takes the lock, and no longer as it lets go. */
static void slip_in_among_other_holds(spinpark_rwlock_t *lock)
{
    spinpark_rwlock_t *others = hold_many_others();
    const bool is_in = spinpark_rwlock_rdlock_for(lock, 0) == 0;

    for (int i = 0; i < MANY; i++)
        leave_as(READER, &others[i]);
    if (is_in)
        leave_as(READER, lock);
}

static void *nest_behind_a_patient_writer(void *lock)
{
    pthread_t threads[3];

    CHECK_EQUAL(pthread_barrier_init(&in_step, NULL, COUNT_OF(threads) + 1), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(keep_nesting_in_no_time, lock);
    AWAIT(PEEK(readers_started) == COUNT_OF(threads));
    struct visitor *writer = park_visitor(WRITER, lock);
    (void)pthread_barrier_wait(&in_step);
    for (const uint64_t until = now_ns() + MS(1500); now_ns() < until; sleep_ns(MS(10)))
        slip_in_among_other_holds(lock);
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

TEST(second_read_lock_never_sleeps_behind_writers_that_are_each_served)
{
    spinpark_rwlock_t *lock = new_rwlock(SPINPARK_SHARED);

    for (const uint64_t until = now_ns() + MS(1600); now_ns() < until; sleep_ns(MS(1))) {
        struct visitor *writer = park_visitor(WRITER, enter_as(READER, lock));
        const uint64_t spin_wins = counters().spin_wins;

        leave_as(READER, enter_as(READER, lock));
        CHECK_EQUAL(counters().spin_wins, spin_wins + 1);
        make_way(READER, lock, writer);
    }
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

static void *read_many_times(void *lock)
{
    for (int i = 0; i < 200; i++, sleep_ns(US(100)))
        leave_as(READER, enter_as(READER, lock));
    POST(readers_stop, 1);
    return NULL;
}

/* If each read waited for a round of the writer's, this would take minutes. */
TEST(reader_that_a_holder_waits_for_makes_many_reads_past_writers)
{
    for (size_t count = 1; count <= 3; count++) {
        spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(count % 2 ? 0 : SPINPARK_SHARED));
        struct visitor *writers[3];

        for (size_t i = 0; i < count; i++) {
            writers[i] = park_visitor(WRITER, lock);
            POST(writers[i]->may_leave, 1);
        }
        readers_stop = 0;
        const pthread_t helper = start_thread(read_many_times, lock);
        AWAIT(PEEK(readers_stop));
        join_thread(helper);
        leave_as(READER, lock);
        for (size_t i = 0; i < count; i++)
            CHECK_EQUAL(finish_visitor(writers[i]), 0);
    }
}
