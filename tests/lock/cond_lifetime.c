/* A condition variable whose memory goes away, whose waiter is killed, or that is forked. */
#include "cases.h"
#include "stall.h"
#include "turnstile.h"

static struct turnstile *turnstile_with_mapped_condition(unsigned sharing)
{
    struct turnstile *turnstile = new_turnstile(sharing);

    turnstile->cond = shared_memory(sizeof *turnstile->cond);
    CHECK_EQUAL(spinpark_cond_init(turnstile->cond, sharing), 0);
    return turnstile;
}

/* The address stays taken, so a late access faults and cannot land in another mapping. */
static void destroy_and_revoke(spinpark_cond_t *cond, unsigned sharing)
{
    if (sharing)
        AWAIT(spinpark_cond_destroy(cond) == 0); /* a slow waiter looks like a killed one */
    else
        CHECK_EQUAL(spinpark_cond_destroy(cond), 0);
    CHECK_EQUAL(mprotect(cond, sizeof *cond, PROT_NONE), 0);
}

TEST(condition_can_be_unmapped_while_its_waiters_are_waking)
{
    for (unsigned trial = 0; trial < 24; trial++) {
        const unsigned sharing = trial % 2 ? SPINPARK_SHARED : 0;
        struct turnstile *turnstile = turnstile_with_mapped_condition(sharing);

        set("SPINPARK_PARK", trial % 3 ? "kernel" : "sleep");
        add_passengers(turnstile, IN_THREAD, 8);
        take(&turnstile->lock);
        turnstile->tickets = 8;
        CHECK_EQUAL(spinpark_cond_broadcast(turnstile->cond), 0);
        destroy_and_revoke(turnstile->cond, sharing);
        release(&turnstile->lock);
        finish_passengers(turnstile);
    }
}

static int wait_and_unmap(spinpark_cond_t *cond, spinpark_t *lock)
{
    CHECK_EQUAL(spinpark_cond_wait(cond, lock), 0);
    destroy_and_revoke(cond, 0);
    return 0;
}

TEST(woken_waiter_can_unmap_the_condition_before_the_signal_returns)
{
    for (int trial = 0; trial < 40; trial++) {
        struct turnstile *turnstile = turnstile_with_mapped_condition(0);

        turnstile->wait = wait_and_unmap;
        add_passengers(turnstile, IN_THREAD, 1);
        issue_tickets(turnstile, 1, trial % 2 ? spinpark_cond_signal : spinpark_cond_broadcast);
        finish_passengers(turnstile);
    }
}

static struct turnstile *turnstile_with_killed_waiter(void)
{
    struct turnstile *turnstile = add_passengers(new_turnstile(SPINPARK_SHARED), IN_PROCESS, 1);

    await_sleep(turnstile->passengers[0].process);
    kill_process(turnstile->passengers[0].process);
    turnstile->passed = turnstile->joined = 1;
    return turnstile;
}

TEST(killed_waiter_does_not_stop_the_others)
{
    struct turnstile *turnstile = turnstile_with_killed_waiter();

    turn_rescue_off();
    add_passengers(turnstile, IN_PROCESS, 2);
    issue_tickets(turnstile, 2, spinpark_cond_broadcast);
    finish_passengers(turnstile);
    check_sleepers_pass(turnstile, IN_PROCESS);
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(spinpark_cond_signal(turnstile->cond), 0);
    check_sleepers_pass(turnstile, IN_PROCESS);
}

TEST(destroy_gives_up_on_a_killed_waiter_and_init_forgets_it)
{
    struct turnstile *turnstile = turnstile_with_killed_waiter();
    const uint64_t started = now_ns();

    CHECK_EQUAL(spinpark_cond_broadcast(turnstile->cond), 0);
    CHECK_EQUAL(spinpark_cond_destroy(turnstile->cond), EBUSY);
    CHECK(now_ns() - started >= MS(1000));
    CHECK_EQUAL(spinpark_cond_init(turnstile->cond, SPINPARK_SHARED), 0);
    CHECK_EQUAL(spinpark_cond_destroy(turnstile->cond), 0);
}

static spinpark_cond_t inherited = SPINPARK_COND_INIT;

static void *use_inherited_condition(void *unused)
{
    struct turnstile *turnstile = new_turnstile(0);

    turnstile->cond = &inherited;
    check_sleepers_pass(turnstile, IN_THREAD);
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(spinpark_cond_signal(&inherited), 0);
    check_sleepers_pass(turnstile, IN_THREAD);
    CHECK_EQUAL(spinpark_cond_destroy(&inherited), 0);
    return unused;
}

static void *destroy_inherited_condition(void *notifies)
{
    if (notifies)
        CHECK_EQUAL(spinpark_cond_broadcast(&inherited), 0);
    CHECK_EQUAL(spinpark_cond_destroy(&inherited), 0);
    return NULL;
}

TEST(forked_child_can_use_or_destroy_a_condition_that_had_waiters)
{
    if (THREAD_SANITIZED || is_emulated())
        skip("here the child of a process with several threads cannot start one");
    struct turnstile *turnstile = new_turnstile(0);

    turn_rescue_off();
    turnstile->cond = &inherited;
    add_passengers(turnstile, IN_THREAD, 2);
    let_sleep_deepen();
    join_process(start_process(use_inherited_condition, NULL));
    join_process(start_process(destroy_inherited_condition, NULL));
    join_process(start_process(destroy_inherited_condition, &inherited));
    issue_tickets(turnstile, 2, spinpark_cond_broadcast);
    finish_passengers(turnstile);
}

static void *use_and_destroy(void *cond)
{
    spinpark_t mutex = SPINPARK_INIT;

    CHECK_EQUAL(spinpark_cond_signal(cond), 0);
    CHECK_EQUAL(spinpark_lock(&mutex), 0);
    CHECK_EQUAL(spinpark_cond_wait_for(cond, &mutex, 0), ETIMEDOUT);
    CHECK_EQUAL(spinpark_unlock(&mutex), 0);
    CHECK_EQUAL(spinpark_cond_destroy(cond), 0);
    return NULL;
}

static struct descent {
    int generations;
    void *(*end)(void *);
} descent;

static void *sleep_for_long(void *unused)
{
    sleep_ns(2 * PATIENCE);
    return unused;
}

static void *descend(void *argument)
{
    if (descent.generations-- > 0) {
        join_process(start_process(descend, argument));
        return NULL;
    }
    (void)start_thread(sleep_for_long, NULL);
    return descent.end(argument);
}

static void *wait_and_leave_it_to_descendants(void *unused)
{
    static const struct {
        void *(*end)(void *);
        void *argument;
    } ends[] = {{use_inherited_condition, NULL},
                {use_and_destroy, &inherited},
                {destroy_inherited_condition, &inherited},
                {destroy_inherited_condition, NULL}};
    struct turnstile *turnstile = new_turnstile(0);
    pid_t children[2 * COUNT_OF(ends)];

    turnstile->cond = &inherited;
    add_passengers(turnstile, IN_THREAD, 1);
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        descent = (struct descent){i % 2 ? 31 : 15, ends[i / 2].end};
        children[i] = start_process(descend, ends[i / 2].argument);
    }
    for (size_t i = 0; i < COUNT_OF(children); i++)
        join_process(children[i]);
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
    return unused;
}

TEST(descendant_with_threads_can_use_or_destroy_a_condition_at_any_depth)
{
    if (SANITIZED || is_emulated())
        skip("here the child of a process with several threads cannot start one");
    wait_and_leave_it_to_descendants(NULL);
    descent = (struct descent){17, wait_and_leave_it_to_descendants};
    descend(NULL);
}

static void *end_stall_later(void *unused)
{
    sleep_ns(MS(1500));
    POST(is_stalled, 0);
    return unused;
}

static void *destroy_under_a_stalled_waiter(void *unused)
{
    struct turnstile *turnstile = add_passengers(new_turnstile(0), IN_THREAD, 1);

    CHECK_EQUAL(spinpark_cond_destroy(turnstile->cond), EBUSY);
    CHECK_EQUAL(pthread_kill(turnstile->passengers[0].thread, SIGUSR1), 0);
    AWAIT(PEEK(is_stalled));
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    const pthread_t helper = start_thread(end_stall_later, NULL);
    CHECK_EQUAL(spinpark_cond_destroy(turnstile->cond), 0);
    CHECK(!PEEK(is_stalled));
    finish_passengers(turnstile);
    join_thread(helper);
    return unused;
}

TEST(destroy_waits_for_a_stalled_waiter_at_any_depth)
{
    handle_signal(SIGUSR1, stall);
    set("SPINPARK_PARK", "sleep"); /* or it could stall inside the posix back end's mutex */
    descent = (struct descent){31, destroy_under_a_stalled_waiter};
    const pid_t child = start_process(descend, NULL);

    destroy_under_a_stalled_waiter(NULL);
    join_process(child);
}

static void *keep_timing_out(void *cond)
{
    spinpark_t mutex = SPINPARK_INIT;

    CHECK_EQUAL(spinpark_lock(&mutex), 0);
    for (;;)
        CHECK_EQUAL(spinpark_cond_wait_for(cond, &mutex, 0), ETIMEDOUT);
    return NULL;
}

TEST(child_can_use_a_condition_wherever_in_its_call_the_parents_waiter_was)
{
    static spinpark_cond_t initialised;
    pid_t children[300];

    CHECK_EQUAL(spinpark_cond_init(&initialised, 0), 0);
    (void)start_thread(keep_timing_out, &inherited);
    (void)start_thread(keep_timing_out, &initialised);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        children[i] = start_process(use_and_destroy, i % 2 ? &inherited : &initialised);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        join_process(children[i]);
}
