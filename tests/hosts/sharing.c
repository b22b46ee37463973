/*
 * A program with a condition variable and a reader-writer lock, for sharing.sh. It does as each of
 * its arguments says in turn. Only those order its threads, so a race checker sees nothing else.
 */
#include "spinpark.h"
#include "steps.h"
#include "tasks.h"
#include "timing.h"

#include <string.h>

#define THREADS 4
#define TURNS   24

static void run_threads(void *(*run)(void *), void *argument)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(run, argument);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

/* ---- The reader-writer lock ---- */

static spinpark_rwlock_t table_lock = SPINPARK_RWLOCK_INIT;
static volatile long table;
static volatile long lookups;

static void *use_table(void *unused)
{
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn % 8 == 4) {
            if (turn % 16 == 4 || spinpark_rwlock_trywrlock(&table_lock) != 0)
                spinpark_rwlock_wrlock(&table_lock);
            table++;
            sleep_ns(US(200));
            spinpark_rwlock_wrunlock(&table_lock);
        } else if (turn % 2 ? spinpark_rwlock_rdlock_for(&table_lock, US(100)) == 0
                            : spinpark_rwlock_rdlock(&table_lock) == 0) {
            const long seen = table;
            sleep_ns(US(200));
            CHECK_EQUAL(table, seen);
            spinpark_rwlock_rdunlock(&table_lock);
        }
    }
    return unused;
}

static void read_and_write(void)
{
    run_threads(use_table, NULL);
    CHECK(table > 0);
}

/* The readers seldom meet, and it is a race all the same. */
static void *count_lookup(void *unused)
{
    for (int turn = 0; turn < 4; turn++) {
        spinpark_rwlock_rdlock(&table_lock);
        lookups++;
        spinpark_rwlock_rdunlock(&table_lock);
        sleep_ns(MS(10));
    }
    return unused;
}

static void write_under_read_lock(void)
{
    run_threads(count_lookup, NULL);
}

/* ---- The condition variable ---- */

struct meeting {
    spinpark_t lock;
    spinpark_cond_t *everyone_came;
    int arrived;
};

/* The last to come frees the condition and reuses its memory while the others are still waking. */
static void *meet(void *argument)
{
    struct meeting *meeting = argument;

    spinpark_lock(&meeting->lock);
    if (++meeting->arrived == THREADS) {
        spinpark_cond_broadcast(meeting->everyone_came);
        CHECK_EQUAL(spinpark_cond_destroy(meeting->everyone_came), 0);
        *(volatile spinpark_cond_t *)meeting->everyone_came = (spinpark_cond_t){{1}};
        free(meeting->everyone_came);
    }
    while (meeting->arrived < THREADS) {
        if (meeting->arrived % 2)
            spinpark_cond_wait(meeting->everyone_came, &meeting->lock);
        else
            spinpark_cond_wait_for(meeting->everyone_came, &meeting->lock, US(300));
    }
    spinpark_unlock(&meeting->lock);
    return NULL;
}

static spinpark_t pool_lock = SPINPARK_INIT;
static spinpark_cond_t returned = SPINPARK_COND_INIT;
static int is_lent;
static volatile long loans;

static void *borrow(void *unused)
{
    for (int turn = 0; turn < TURNS; turn++) {
        spinpark_lock(&pool_lock);
        while (is_lent)
            spinpark_cond_wait(&returned, &pool_lock);
        is_lent = 1;
        spinpark_unlock(&pool_lock);
        loans++;
        sleep_ns(US(100));
        spinpark_lock(&pool_lock);
        is_lent = 0;
        spinpark_unlock(&pool_lock);
        spinpark_cond_signal(&returned);
    }
    return unused;
}

static void wait_and_signal(void)
{
    run_threads(borrow, NULL);
    CHECK_EQUAL(loans, THREADS * TURNS);
    for (int round = 0; round < 3; round++) {
        struct meeting meeting = {SPINPARK_INIT, malloc(sizeof(spinpark_cond_t)), 0};
        CHECK(meeting.everyone_came && spinpark_cond_init(meeting.everyone_came, 0) == 0);
        run_threads(meet, &meeting);
    }
}

/* ---- Waits that only time can end ---- */

static void time_out(void)
{
    const uint64_t started = spinpark_now();

    spinpark_lock(&pool_lock);
    CHECK_EQUAL(spinpark_cond_wait_for(&returned, &pool_lock, MS(20)), ETIMEDOUT);
    spinpark_rwlock_rdlock(&table_lock);
    CHECK_EQUAL(spinpark_rwlock_wrlock_for(&table_lock, MS(20)), ETIMEDOUT);
    spinpark_rwlock_rdunlock(&table_lock);
    spinpark_rwlock_wrlock(&table_lock);
    CHECK_EQUAL(spinpark_rwlock_rdlock_for(&table_lock, MS(20)), ETIMEDOUT);
    CHECK(spinpark_now() - started >= MS(60));
}

static void leak_read_lock(void)
{
    spinpark_rwlock_rdlock(&table_lock); /* taken in leak-read-lock */
    spinpark_rwlock_wrlock(&table_lock); /* stuck in leak-read-lock */
    abort();
}

static void leak_write_lock(void)
{
    spinpark_rwlock_wrlock(&table_lock); /* taken in leak-write-lock */
    spinpark_rwlock_rdlock(&table_lock); /* stuck in leak-write-lock */
    abort();
}

static void leak_after_wait(void)
{
    spinpark_lock(&pool_lock);
    spinpark_cond_wait_for(&returned, &pool_lock, 0); /* taken in leak-after-wait */
    spinpark_lock(&pool_lock);                        /* stuck in leak-after-wait */
    abort();
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"read-and-write", read_and_write},   {"write-under-read-lock", write_under_read_lock},
        {"wait-and-signal", wait_and_signal}, {"time-out", time_out},
        {"leak-read-lock", leak_read_lock},   {"leak-write-lock", leak_write_lock},
        {"leak-after-wait", leak_after_wait},
    };

    CHECK(argc > 0);
    run_steps(steps, COUNT_OF(steps), argv + 1);
    return 0;
}
