/*
 * Every kind of call at once on a reader-writer lock. Only the lock orders the guarded data, so
 * ThreadSanitizer reports a hand-over that does not publish it.
 */
#include "cases.h"
#include "draw.h"
#include "visitor.h"

#define USERS 6
#define TURNS 300

struct user {
    struct ledger *ledger;
    uint64_t random;
    unsigned writes;
    int is_done;
};

struct ledger {
    spinpark_rwlock_t lock;
    volatile unsigned debit, credit;
    struct user users[USERS];
};

static bool acquires_somehow(const struct role *role, struct user *self)
{
    spinpark_rwlock_t *lock = &self->ledger->lock;

    switch (draw(&self->random, 6)) {
    case 0:
        return role->trylock(lock) == 0;
    case 1:
        return role->lock_for(lock, US(draw(&self->random, 200))) == 0;
    case 2:
        return role->lock_until(lock, spinpark_now() + draw(&self->random, 5000)) == 0;
    default:
        enter_as(role, lock);
        return true;
    }
}

static void *use_ledger(void *argument)
{
    struct user *self = argument;
    struct ledger *ledger = self->ledger;

    for (int turn = 0; turn < TURNS; turn++) {
        const struct role *role = draw(&self->random, 5) ? READER : WRITER;
        if (!acquires_somehow(role, self))
            continue;
        const unsigned before = ledger->credit;
        CHECK_EQUAL(ledger->debit, before);
        if (role == WRITER)
            ledger->debit = before + 1;
        /* Long holds make others park, and make contention even on one CPU. */
        if (draw(&self->random, 32) == 0)
            sleep_ns(US(50));
        CHECK_EQUAL(ledger->credit, before);
        if (role == WRITER)
            ledger->credit = before + 1;
        self->writes += role == WRITER;
        leave_as(role, &ledger->lock);
    }
    POST(self->is_done, 1);
    return NULL;
}

/* A round ends with the lock idle, so later traffic cannot hide a lost wake-up. */
static void play_round(struct ledger *ledger, enum place place)
{
    pthread_t threads[USERS];
    pid_t processes[USERS];
    unsigned writes = 0;

    enter_as(WRITER, &ledger->lock);
    for (int i = 0; i < USERS; i++) {
        ledger->users[i].is_done = 0;
        if (place == IN_THREAD)
            threads[i] = start_thread(use_ledger, &ledger->users[i]);
        else
            processes[i] = start_process(use_ledger, &ledger->users[i]);
    }
    leave_as(WRITER, &ledger->lock);
    for (int i = 0; i < USERS; i++) {
        AWAIT(PEEK(ledger->users[i].is_done));
        if (place == IN_THREAD)
            join_thread(threads[i]);
        else
            join_process(processes[i]);
        writes += ledger->users[i].writes;
    }
    CHECK_EQUAL(ledger->credit, writes);
    check_rwlock_idle(&ledger->lock);
}

static void check_mixture(unsigned sharing, enum place place)
{
    struct ledger *ledger = shared_memory(sizeof *ledger);
    const uint64_t ends_at = now_ns() + MS(120);

    turn_rescue_off();
    CHECK_EQUAL(spinpark_rwlock_init(&ledger->lock, sharing), 0);
    for (unsigned i = 0; i < USERS; i++)
        ledger->users[i] = (struct user){.ledger = ledger, .random = i};
    do {
        play_round(ledger, place);
    } while (now_ns() < ends_at);
    CHECK(ledger->credit > 0);
}

TEST(mixed_calls_exclude_and_leave_no_thread_asleep_on_a_free_rwlock)
{
    check_mixture(0, IN_THREAD);
    set("SPINPARK_FAIR_AFTER", "0");
    check_mixture(0, IN_THREAD);
    set("SPINPARK_SPIN_MAX", "0");
    check_mixture(0, IN_THREAD);
    set("SPINPARK_PARK", "sleep");
    check_mixture(0, IN_THREAD);
}

TEST(mixed_calls_exclude_and_leave_no_process_asleep_on_a_free_rwlock)
{
    check_mixture(SPINPARK_SHARED, IN_PROCESS);
}
