/* No signal is lost or stolen. A condition has no safety timeout, so one that is lost is a hang. */
#include "cases.h"
#include "stall.h"
#include "turnstile.h"

TEST(signal_and_broadcast_wake_sleeping_threads)
{
    turn_rescue_off();
    check_sleepers_pass(new_turnstile(0), IN_THREAD);
    check_sleepers_pass(new_turnstile(SPINPARK_SHARED), IN_THREAD);
}

TEST(signal_and_broadcast_wake_sleeping_processes)
{
    turn_rescue_off();
    check_sleepers_pass(new_turnstile(SPINPARK_SHARED), IN_PROCESS);
}

static spinpark_cond_t *other_mapping;

static int wait_through_other_mapping(spinpark_cond_t *cond, spinpark_t *lock)
{
    CHECK(cond != other_mapping);
    return spinpark_cond_wait(other_mapping, lock);
}

TEST(signal_and_broadcast_wake_sleepers_on_another_mapping)
{
    const int file = shared_file(sizeof(spinpark_cond_t));
    struct turnstile *turnstile = new_turnstile(SPINPARK_SHARED);

    turnstile->cond = map_shared(sizeof(spinpark_cond_t), file);
    other_mapping = map_shared(sizeof(spinpark_cond_t), file);
    CHECK_EQUAL(spinpark_cond_init(turnstile->cond, SPINPARK_SHARED), 0);
    turnstile->wait = wait_through_other_mapping;
    check_sleepers_pass(turnstile, IN_THREAD);
}

TEST(condition_works_in_any_park_mode_and_across_a_change_of_it)
{
    struct turnstile *turnstile = add_passengers(new_turnstile(0), IN_THREAD, 1);

    let_sleep_deepen();
    set("SPINPARK_PARK", "sleep");
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
    check_sleepers_pass(turnstile, IN_THREAD);
    set("SPINPARK_PARK", "never");
    check_sleepers_pass(turnstile, IN_THREAD);
}

TEST(one_broadcast_wakes_64_waiters)
{
    turn_rescue_off();
    for (unsigned trial = 0; trial < 4; trial++) {
        struct turnstile *turnstile = new_turnstile(trial % 2 ? SPINPARK_SHARED : 0);
        add_passengers(turnstile, IN_THREAD, 64);
        if (trial < 2)
            let_sleep_deepen();
        issue_tickets(turnstile, 64, spinpark_cond_broadcast);
        finish_passengers(turnstile);
    }
}

static int returns;

static int wait_and_count(spinpark_cond_t *cond, spinpark_t *lock)
{
    const int result = spinpark_cond_wait(cond, lock);
    POST(returns, returns + 1);
    return result;
}

static void signal_four_waiters_in_turn(void)
{
    struct turnstile *turnstile = new_turnstile(0);

    turnstile->wait = wait_and_count;
    add_passengers(turnstile, IN_THREAD, 4);
    let_sleep_deepen();
    for (int i = 1; i <= 4; i++) {
        sleep_ns(MS(2));
        issue_tickets(turnstile, 1, spinpark_cond_signal);
        AWAIT(PEEK(turnstile->passed) == i);
    }
    finish_passengers(turnstile);
}

/* Those who never park are all awake when the signal comes. */
TEST(one_signal_ends_one_wait_of_sleepers_or_of_spinners)
{
    for (int spins = 0; spins <= 1; spins++) {
        set("SPINPARK_PARK", spins ? "never" : "kernel");
        POST(returns, 0);
        for (int trial = 0; trial < 5; trial++)
            signal_four_waiters_in_turn();
        /* Of 20 signals. Waking all would give 50, and one on its way to sleep may return early. */
        CHECK(PEEK(returns) <= 25);
    }
}

TEST(other_waiters_and_handlers_end_no_wait)
{
    struct turnstile *turnstile = new_turnstile(0);

    handle_signal(SIGUSR1, ignore_signal);
    turnstile->wait = wait_and_count;
    add_passengers(turnstile, IN_THREAD, 1);
    let_sleep_deepen();
    take(&turnstile->lock);
    for (int i = 0; i < 200; i++) {
        CHECK_EQUAL(pthread_kill(turnstile->passengers[0].thread, SIGUSR1), 0);
        CHECK_EQUAL(spinpark_cond_wait_for(turnstile->cond, &turnstile->lock, US(200)), ETIMEDOUT);
    }
    CHECK_EQUAL(returns, 0);
    release(&turnstile->lock);
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
}

static int waits;

static void *keep_waiting(void *argument)
{
    struct turnstile *turnstile = argument;

    for (take(&turnstile->lock); !turnstile->passed;) {
        POST(waits, waits + 1);
        CHECK_EQUAL(wait_and_count(turnstile->cond, &turnstile->lock), 0);
    }
    release(&turnstile->lock);
    return NULL;
}

static void *wait_once_with_timeout(void *argument)
{
    struct turnstile *turnstile = argument;

    take(&turnstile->lock);
    POST(waits, waits + 1);
    if (spinpark_cond_wait_for(turnstile->cond, &turnstile->lock, MS(500)) == 0)
        POST(returns, returns + 1);
    release(&turnstile->lock);
    return NULL;
}

TEST(signals_that_a_spinner_takes_do_not_turn_a_timeout_into_a_wake_up)
{
    struct turnstile *turnstile = new_turnstile(0);
    const pthread_t sleeper = start_thread(wait_once_with_timeout, turnstile);
    const int signals = 40;

    AWAIT(PEEK(waits) == 1);
    let_sleep_deepen();
    set("SPINPARK_SPIN_MAX", "100ms");
    set("SPINPARK_ADAPT", "off");
    const pthread_t spinner = start_thread(keep_waiting, turnstile);
    AWAIT(PEEK(waits) == 2);
    for (int i = 1; i <= signals; i++) {
        sleep_ns(MS(1));
        issue_tickets(turnstile, 0, spinpark_cond_signal);
        AWAIT(PEEK(returns) >= i);
    }
    join_thread(sleeper);
    CHECK_EQUAL(PEEK(returns), signals);
    take(&turnstile->lock);
    turnstile->passed = 1;
    release(&turnstile->lock);
    CHECK_EQUAL(spinpark_cond_signal(turnstile->cond), 0);
    join_thread(spinner);
}

TEST(signals_in_a_row_wake_as_many_waiters)
{
    for (unsigned trial = 0; trial < 8; trial++) {
        struct turnstile *turnstile = new_turnstile(trial % 2 ? SPINPARK_SHARED : 0);
        add_passengers(turnstile, IN_THREAD, 8);
        if (trial < 2)
            let_sleep_deepen();
        take(&turnstile->lock);
        for (; turnstile->tickets < 8; turnstile->tickets++)
            CHECK_EQUAL(spinpark_cond_signal(turnstile->cond), 0);
        release(&turnstile->lock);
        finish_passengers(turnstile);
    }
}

/* ---- Threads that wait only once, and so cannot hide a lost signal by coming back ---- */

static struct {
    spinpark_t lock;
    spinpark_cond_t cond;
    int arrived;
    int left;
} once;

static void *signal_perhaps_and_wait(void *signals)
{
    take(&once.lock);
    if (signals)
        CHECK_EQUAL(spinpark_cond_signal(&once.cond), 0);
    POST(once.arrived, once.arrived + 1);
    CHECK_EQUAL(spinpark_cond_wait(&once.cond, &once.lock), 0);
    POST(once.left, once.left + 1);
    release(&once.lock);
    return NULL;
}

TEST(each_signal_ends_a_wait_whatever_came_before)
{
    for (unsigned round = 0; round < 48; round++) {
        pthread_t threads[4];

        memset(&once, 0, sizeof once);
        CHECK_EQUAL(spinpark_init(&once.lock, 0) + spinpark_cond_init(&once.cond, 0), 0);
        for (int i = 0; i < 4; i++) {
            const unsigned signallers = round % 2 ? 10 : round / 2;
            threads[i] = start_thread(signal_perhaps_and_wait, signallers >> i & 1 ? &once : NULL);
            AWAIT(PEEK(once.arrived) > i);
            sleep_ns(US(500));
        }
        while (PEEK(once.left) < 4) {
            take(&once.lock);
            const int left = once.left;
            CHECK_EQUAL(spinpark_cond_signal(&once.cond), 0);
            release(&once.lock);
            AWAIT(left == 4 || PEEK(once.left) > left);
        }
        for (int i = 0; i < 4; i++)
            join_thread(threads[i]);
    }
}

/* ---- A token that anyone may take but the thread that has just had it ---- */

static struct {
    spinpark_t lock;
    spinpark_cond_t passed;
    const void *last_holder;
    unsigned passes;
    uint64_t ends_at;
    int is_over;
} relay;

/* Each signals and then waits, so if it took its own signal, nobody would go on. */
static void *pass_token(void *unused)
{
    const char self = 0;

    take(&relay.lock);
    while (!relay.is_over) {
        if (relay.last_holder == &self) {
            CHECK_EQUAL(spinpark_cond_wait(&relay.passed, &relay.lock), 0);
            continue;
        }
        relay.last_holder = &self;
        if (++relay.passes >= 50 && now_ns() > relay.ends_at)
            POST(relay.is_over, 1);
        const bool signals_outside = relay.passes % 3 == 0;
        if (signals_outside)
            release(&relay.lock);
        CHECK_EQUAL(spinpark_cond_signal(&relay.passed), 0);
        if (signals_outside)
            take(&relay.lock);
    }
    CHECK_EQUAL(spinpark_cond_signal(&relay.passed), 0);
    release(&relay.lock);
    return unused;
}

static void check_relay(unsigned sharing, int runners)
{
    pthread_t threads[12];

    memset(&relay, 0, sizeof relay);
    CHECK_EQUAL(spinpark_init(&relay.lock, sharing), 0);
    CHECK_EQUAL(spinpark_cond_init(&relay.passed, sharing), 0);
    relay.ends_at = now_ns() + MS(30);
    for (int i = 0; i < runners; i++)
        threads[i] = start_thread(pass_token, NULL);
    AWAIT(PEEK(relay.is_over));
    for (int i = 0; i < runners; i++)
        join_thread(threads[i]);
    CHECK_EQUAL(spinpark_cond_destroy(&relay.passed), 0);
}

static void check_relays(void)
{
    check_relay(0, 2);
    check_relay(0, 12);
    check_relay(SPINPARK_SHARED, 5);
}

TEST(later_waiter_cannot_steal_a_signal)
{
    turn_rescue_off();
    check_relays();
    set("SPINPARK_SPIN_MAX", "0");
    check_relays();
#ifdef __linux__
    confine_to_one_cpu(); /* so that each wake-up preempts somebody */
    check_relays();
    set("SPINPARK_SPIN_MAX", NULL);
    check_relays();
#endif
}

/* ---- A timeout that meets a signal ---- */

static uint64_t quitters_deadline;

/* It has no use for a ticket, so it passes on a signal, but only one that it is told of. */
static void *wait_once(void *argument)
{
    struct turnstile *turnstile = argument;

    take(&turnstile->lock);
    if (spinpark_cond_wait_until(turnstile->cond, &turnstile->lock, quitters_deadline) == 0)
        CHECK_EQUAL(spinpark_cond_signal(turnstile->cond), 0);
    release(&turnstile->lock);
    return NULL;
}

static void *wait_until_quitters_deadline(void *argument)
{
    struct turnstile *turnstile = argument;

    take(&turnstile->lock);
    POST(turnstile->arrived, 1);
    turnstile->passed =
        spinpark_cond_wait_until(turnstile->cond, &turnstile->lock, quitters_deadline) == 0;
    release(&turnstile->lock);
    return NULL;
}

TEST(slow_waiter_keeps_a_timely_signal_though_a_later_one_times_out)
{
    handle_signal(SIGUSR1, stall);
    set("SPINPARK_PARK", "sleep"); /* or it could stall inside the posix back end's mutex */
    for (int wakes_all = 0; wakes_all <= 1; wakes_all++) {
        struct turnstile *turnstile = new_turnstile(0);

        quitters_deadline = now_ns() + MS(200);
        const pthread_t slow = start_thread(wait_until_quitters_deadline, turnstile);
        AWAIT(PEEK(turnstile->arrived));
        take(&turnstile->lock);
        CHECK_EQUAL(pthread_kill(slow, SIGUSR1), 0);
        AWAIT(PEEK(is_stalled));
        (wakes_all ? spinpark_cond_broadcast : spinpark_cond_signal)(turnstile->cond);
        const bool is_timely = now_ns() < quitters_deadline;
        (void)spinpark_cond_wait_until(turnstile->cond, &turnstile->lock, quitters_deadline);
        AWAIT(now_ns() > quitters_deadline);
        release(&turnstile->lock);
        POST(is_stalled, 0);
        join_thread(slow);
        CHECK(turnstile->passed || !is_timely);
    }
}

TEST(waiter_that_times_out_takes_no_signal_with_it)
{
    const uint64_t ends_at = now_ns() + MS(2000);

    turn_rescue_off();
    for (unsigned trial = 0; trial < 200 && (trial < 20 || now_ns() < ends_at); trial++) {
        struct turnstile *turnstile = new_turnstile(trial % 8 == 7 ? SPINPARK_SHARED : 0);
        const bool quitter_is_first = trial % 2;

        /* The short wait ends while it spins, and the long one while it sleeps. */
        add_passengers(turnstile, IN_THREAD, !quitter_is_first);
        quitters_deadline = now_ns() + (trial % 4 == 0 ? US(80) : US(800));
        const pthread_t quitter = start_thread(wait_once, turnstile);
        add_passengers(turnstile, IN_THREAD, quitter_is_first);
        while (now_ns() < quitters_deadline - US(20) + US(trial * 7 % 120))
            continue;
        issue_tickets(turnstile, 1, spinpark_cond_signal);
        finish_passengers(turnstile);
        join_thread(quitter);
    }
}

/* ---- Interruptions. tests/hosts also forces each error return of the kernel. ---- */

static void ignore(int number)
{
    (void)number;
}

static int timeouts;

/* An interruption may end a wait as a spurious wake-up, so the deadline outlives the call. */
static int wait_briefly(spinpark_cond_t *cond, spinpark_t *lock)
{
    static uint64_t deadline;

    if (!deadline)
        deadline = now_ns() + MS(3);
    const int result = spinpark_cond_wait_until(cond, lock, deadline);
    if (result == ETIMEDOUT) {
        CHECK(now_ns() >= deadline);
        POST(timeouts, timeouts + 1);
        deadline = 0;
    }
    return result;
}

/* The passenger checks that nobody is inside whenever it returns. */
static void interrupt_while_inside(struct turnstile *turnstile)
{
    take(&turnstile->lock);
    turnstile->is_inside = 1;
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(pthread_kill(turnstile->passengers[0].thread, SIGUSR1), 0);
        sleep_ns(US(50));
    }
    turnstile->is_inside = 0;
    release(&turnstile->lock);
}

TEST(interrupted_waiter_returns_only_as_the_locks_owner)
{
    struct turnstile *untimed = add_passengers(new_turnstile(0), IN_THREAD, 1);
    struct turnstile *timed = new_turnstile(0);

    handle_signal(SIGUSR1, ignore);
    timed->wait = wait_briefly;
    add_passengers(timed, IN_THREAD, 1);
    for (const uint64_t give_up_at = now_ns() + PATIENCE; PEEK(timeouts) < 10;) {
        CHECK(now_ns() < give_up_at);
        interrupt_while_inside(timed);
        interrupt_while_inside(untimed);
        CHECK_EQUAL(spinpark_cond_signal(untimed->cond), 0);
        interrupt_while_inside(untimed);
    }
    issue_tickets(timed, 1, spinpark_cond_signal);
    issue_tickets(untimed, 1, spinpark_cond_signal);
    finish_passengers(timed);
    finish_passengers(untimed);
}
