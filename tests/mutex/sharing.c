/* One mutex, used at once through the preload and through glibc's own code. */
#include "cases.h"
#include "mutexes.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

TEST(every_sleeper_is_woken_whichever_side_holds_and_sleeps)
{
    mutex_call *const ways[] = WAITING_WAYS;
    const size_t count = COUNT_OF(ways);

    for (size_t order = 0; order < 2 * count * count * count; order++) {
        struct taker *sleepers[3];
        size_t rest = order;

        CHECK_EQUAL(ways[order % 3 ? 0 : count - 1](&mutex), 0);
        for (size_t i = 0; i < COUNT_OF(sleepers); i++, rest /= count)
            sleepers[i] = start_sleeper(&mutex, ways[rest % count]);
        CHECK_EQUAL(rest ? unlock_as_c11(&mutex) : pthread_mutex_unlock(&mutex), 0);
        for (size_t i = 0; i < COUNT_OF(sleepers); i++)
            CHECK_EQUAL(finish_taker(sleepers[i]), 0);
        check_unused(&mutex);
    }
}

static int lock_briefly_by(clockid_t clock, pthread_mutex_t *wanted, uint64_t patience)
{
    const struct timespec deadline = time_in(clock, patience);
    return pthread_mutex_clocklock(wanted, clock, &deadline);
}

TEST(a_waiter_that_gives_up_leaves_glibcs_sleeper_its_wake_up)
{
    for (int i = 0; i < 2; i++) {
        lock(&mutex);
        struct taker *sleeper = start_sleeper(&mutex, lock_as_c11);
        CHECK_EQUAL(lock_briefly_by(i ? CLOCK_REALTIME : CLOCK_MONOTONIC, &mutex, MS(20)),
                    ETIMEDOUT);
        unlock(&mutex);
        CHECK_EQUAL(finish_taker(sleeper), 0);
    }
}

/* ---- Every way at once ---- */

static int lock_by_trying(pthread_mutex_t *wanted)
{
    int result;
    while ((result = pthread_mutex_trylock(wanted)) == EBUSY)
        sleep_ns(US(1));
    return result;
}

static int lock_impatiently(pthread_mutex_t *wanted)
{
    int result = ETIMEDOUT;
    for (int i = 0; result == ETIMEDOUT; i++)
        result = lock_briefly_by(i % 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC, wanted, US(100));
    return result;
}

static int lock_and_wait_for_nothing(pthread_mutex_t *wanted)
{
    const struct timespec past = {1, 0};

    lock(wanted);
    const int result = pthread_cond_timedwait(&condition, wanted, &past);
    return result == ETIMEDOUT ? 0 : result;
}

static struct {
    int stop;
    int inside;
    volatile unsigned long turns;
} tally;

struct member {
    mutex_call *take, *release;
    pthread_t thread;
    unsigned long turns;
};

static void *take_turns(void *argument)
{
    struct member *self = argument;

    while (!PEEK(tally.stop)) {
        CHECK_EQUAL(self->take(&mutex), 0);
        CHECK_EQUAL(__atomic_exchange_n(&tally.inside, 1, __ATOMIC_RELAXED), 0);
        if (++tally.turns % 1024 == 0)
            sleep_ns(US(100));
        POST(tally.inside, 0);
        CHECK_EQUAL(self->release(&mutex), 0);
        POST(self->turns, self->turns + 1);
    }
    return NULL;
}

static void mix_every_way(void)
{
    struct member members[] = {
        {.take = pthread_mutex_lock, .release = pthread_mutex_unlock},
        {.take = pthread_mutex_lock, .release = pthread_mutex_unlock},
        {.take = pthread_mutex_lock, .release = LIBC(pthread_mutex_unlock)},
        {.take = LIBC(pthread_mutex_lock), .release = pthread_mutex_unlock},
        {.take = lock_as_c11, .release = unlock_as_c11},
        {.take = lock_by_wall_clock, .release = pthread_mutex_unlock},
        {.take = lock_by_steady_clock, .release = pthread_mutex_unlock},
        {.take = lock_by_trying, .release = pthread_mutex_unlock},
        {.take = lock_impatiently, .release = pthread_mutex_unlock},
        {.take = lock_and_wait_for_nothing, .release = pthread_mutex_unlock},
    };
    unsigned long turns = 0;

    memset(&tally, 0, sizeof tally);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        members[i].thread = start_thread(take_turns, &members[i]);
    sleep_ns(MS(100));
    AWAIT(PEEK(members[0].turns) > 0);
    POST(tally.stop, 1);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        join_thread(members[i].thread);
        turns += members[i].turns;
    }
    CHECK_EQUAL(tally.turns, turns);
    check_unused(&mutex);
}

TEST(all_ways_of_locking_exclude_each_other)
{
    mix_every_way();
    mutex = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    mix_every_way();
}

TEST(they_do_so_under_any_settings)
{
    static const char *const changes[][2] = {
        {"FAIR_AFTER", "1us"}, {"STUCK_AFTER", "100s"}, {"PARK", "sleep"},
        {"PARK", "never"},     {"PARK", "kernel"},      {"SPIN_MAX", "0"},
    };

    for (size_t i = 0; is_preloaded() && i < COUNT_OF(changes); i++) {
        set(changes[i][0], changes[i][1]);
        mix_every_way();
    }
    mix_every_way();
}

/* ---- Conditions ---- */

#define PLAYERS 6
#define PASSES  3000

static pthread_cond_t turns[PLAYERS];
static int passes;

static void *pass_the_token(void *own_turn)
{
    const int place = (int)((pthread_cond_t *)own_turn - turns);
    const struct timespec deadline = time_in(CLOCK_REALTIME, 2 * PATIENCE);

    for (int pass = place; pass < PASSES; pass += PLAYERS) {
        lock(&mutex);
        while (passes != pass) {
            if (place % 3 == 0)
                CHECK_EQUAL(pthread_cond_wait(own_turn, &mutex), 0);
            else if (place % 3 == 1)
                CHECK_EQUAL(pthread_cond_timedwait(own_turn, &mutex, &deadline), 0);
            else
                /* NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con*): it is */
                CHECK_EQUAL(cnd_wait(own_turn, (mtx_t *)&mutex), thrd_success);
        }
        passes++;
        CHECK_EQUAL(pthread_cond_signal(&turns[passes % PLAYERS]), 0);
        unlock(&mutex);
    }
    return NULL;
}

static void *get_in_the_way(void *unused)
{
    for (bool is_over = false; !is_over; burn_ns(US(5))) {
        lock(&mutex);
        is_over = passes == PASSES;
        unlock(&mutex);
    }
    return unused;
}

TEST(a_token_passes_by_signals_alone)
{
    pthread_t threads[PLAYERS + 1];

    for (int i = 0; i < PLAYERS; i++)
        CHECK_EQUAL(pthread_cond_init(&turns[i], NULL), 0);
    for (int i = 0; i < PLAYERS; i++)
        threads[i] = start_thread(pass_the_token, &turns[i]);
    threads[PLAYERS] = start_thread(get_in_the_way, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    CHECK_EQUAL(passes, PASSES);
    CHECK_EQUAL(pthread_mutex_destroy(&mutex), 0);
}

static int waiting;
static bool is_open;

static int lock_once_open(pthread_mutex_t *wanted)
{
    lock(wanted);
    POST(waiting, waiting + 1);
    while (!is_open)
        CHECK_EQUAL(pthread_cond_wait(&condition, wanted), 0);
    return 0;
}

TEST(a_broadcast_reaches_all_and_until_then_the_mutex_is_in_use)
{
    struct taker *takers[64];

    for (size_t i = 0; i < COUNT_OF(takers); i++)
        takers[i] = start_taker(&mutex, lock_once_open, pthread_mutex_unlock);
    AWAIT(PEEK(waiting) == COUNT_OF(takers));
    lock(&mutex);
    unlock(&mutex);
    CHECK_EQUAL(pthread_mutex_destroy(&mutex), EBUSY);

    lock(&mutex);
    is_open = true;
    CHECK_EQUAL(pthread_cond_broadcast(&condition), 0);
    unlock(&mutex);
    for (size_t i = 0; i < COUNT_OF(takers); i++)
        CHECK_EQUAL(finish_taker(takers[i]), 0);
    CHECK_EQUAL(pthread_mutex_destroy(&mutex), 0);
}

/* ---- Lifetime ---- */

static int destroy_and_unmap(pthread_mutex_t *held)
{
    unlock(held);
    CHECK_EQUAL(pthread_mutex_destroy(held), 0);
    return munmap(held, sizeof(pthread_mutex_t));
}

TEST(the_next_owner_may_unmap_the_mutex_at_once)
{
    for (int i = 0; i < 200; i++) {
        pthread_mutex_t *doomed = shared_memory(sizeof(pthread_mutex_t));

        lock(doomed);
        struct taker *taker = start_taker(doomed, pthread_mutex_lock, destroy_and_unmap);
        unlock(doomed);
        CHECK_EQUAL(finish_taker(taker), 0);
    }
}
