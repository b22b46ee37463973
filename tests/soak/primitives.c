/* The soak's turns on a reader-writer lock and a condition variable, and its mischief on them. */
#include "soak.h"

#define PERMITS 2

void prepare_primitives(struct primitives *primitives, unsigned sharing)
{
    CHECK_EQUAL(SPINPARK(rwlock_init)(&primitives->ledger.lock, sharing), 0);
    CHECK_EQUAL(SPINPARK(init)(&primitives->pool.lock, sharing), 0);
    CHECK_EQUAL(SPINPARK(cond_init)(&primitives->pool.returned, sharing), 0);
}

uint64_t finish_primitives(struct primitives *primitives)
{
    CHECK_EQUAL(SPINPARK(rwlock_destroy)(&primitives->ledger.lock), 0);
    CHECK_EQUAL(primitives->pool.lent, 0);
    return primitives->ledger.count + primitives->pool.count;
}

/* ---- Turns ---- */

static void stay(uint32_t hold, uint64_t sleep)
{
    delay(hold);
    if (sleep)
        sleep_ns(sleep);
}

static uint64_t draw_timeout(struct actor *self)
{
    return UINT64_C(1) << draw(&self->random, 20);
}

static void start_reading(struct actor *self, spinpark_rwlock_t *lock)
{
    const uint32_t way = draw(&self->random, 16);

    if (way == 0 && SPINPARK(rwlock_tryrdlock)(lock) == 0)
        return;
    if (way == 1 && SPINPARK(rwlock_rdlock_for)(lock, draw_timeout(self)) == 0)
        return;
    CHECK_EQUAL(SPINPARK(rwlock_rdlock)(lock), 0);
}

static void start_writing(struct actor *self, spinpark_rwlock_t *lock)
{
    const uint32_t way = draw(&self->random, 8);

    if (way == 0 && SPINPARK(rwlock_trywrlock)(lock) == 0)
        return;
    if (way == 1 && SPINPARK(rwlock_wrlock_for)(lock, draw_timeout(self)) == 0)
        return;
    CHECK_EQUAL(SPINPARK(rwlock_wrlock)(lock), 0);
}

void use_ledger(struct actor *self, struct ledger *ledger, uint32_t hold, uint64_t sleep)
{
    const bool writes = draw(&self->random, 8) == 0;

    (writes ? start_writing : start_reading)(self, &ledger->lock);
    const uint64_t count = ledger->count;
    stay(hold, sleep);
    CHECK_EQUAL(ledger->count, count);
    if (writes) {
        ledger->count = count + 1;
        self->turns++;
    }
    CHECK_EQUAL((writes ? SPINPARK(rwlock_wrunlock) : SPINPARK(rwlock_rdunlock))(&ledger->lock), 0);
}

void use_pool(struct actor *self, struct pool *pool, uint32_t hold, uint64_t sleep)
{
    const uint32_t way = draw(&self->random, 16);

    SPINPARK(lock)(&pool->lock);
    if (pool->lent == PERMITS && draw(&self->random, 4) == 0)
        (void)SPINPARK(cond_wait_for)(&pool->returned, &pool->lock, draw_timeout(self));
    while (pool->lent == PERMITS)
        CHECK_EQUAL(SPINPARK(cond_wait)(&pool->returned, &pool->lock), 0);
    pool->lent++;
    pool->count++;
    self->turns++;
    SPINPARK(unlock)(&pool->lock);

    stay(hold, sleep);

    SPINPARK(lock)(&pool->lock);
    pool->lent--;
    if (way % 2)
        SPINPARK(cond_signal)(&pool->returned);
    SPINPARK(unlock)(&pool->lock);
    if (way % 2 == 0)
        (way ? SPINPARK(cond_signal) : SPINPARK(cond_broadcast))(&pool->returned);
}

/* ---- Mischief ---- */

static void *start_afresh(void *lock)
{
    alarm(HANG_SECONDS);
    CHECK_EQUAL(SPINPARK(rwlock_init)(lock, 0), 0);
    CHECK_EQUAL(SPINPARK(rwlock_tryrdlock)(lock), 0);
    CHECK_EQUAL(SPINPARK(rwlock_rdunlock)(lock), 0);
    CHECK_EQUAL(SPINPARK(rwlock_destroy)(lock), 0);
    return NULL;
}

static void fork_while_reading(struct actor *self)
{
    spinpark_rwlock_t *lock = &private_primitives.ledger.lock;

    start_reading(self, lock);
    const pid_t child = start_process(start_afresh, lock);
    CHECK_EQUAL(SPINPARK(rwlock_rdunlock)(lock), 0);
    join_process(child);
}

static void *wait_to_read(void *lock)
{
    SPINPARK(rwlock_rdlock)(lock);
    abort();
}

static void kill_a_waiting_reader(struct actor *self)
{
    spinpark_rwlock_t *lock = &epoch->shared_primitives.ledger.lock;

    start_writing(self, lock);
    const pid_t victim = start_process(wait_to_read, lock);
    sleep_ns(US(draw(&self->random, 1000)));
    kill_process(victim);
    CHECK_EQUAL(SPINPARK(rwlock_wrunlock)(lock), 0);
}

static void *wait_until_killed(void *argument)
{
    struct pool *pool = argument;

    SPINPARK(lock)(&pool->lock);
    for (;;)
        SPINPARK(cond_wait)(&pool->returned, &pool->lock);
    return NULL;
}

/* The victim uses up signals that were meant for the workers, which the broadcast makes good. */
static void kill_a_condition_waiter(struct actor *self)
{
    struct pool *pool = &epoch->shared_primitives.pool;
    const pid_t victim = start_process(wait_until_killed, pool);

    sleep_ns(US(draw(&self->random, 1000)));
    SPINPARK(lock)(&pool->lock);
    kill_process(victim);
    SPINPARK(cond_broadcast)(&pool->returned);
    SPINPARK(unlock)(&pool->lock);
}

void disturb_primitives(struct actor *self)
{
    static void (*const ways[])(struct actor *) = {fork_while_reading, kill_a_waiting_reader,
                                                   kill_a_condition_waiter};

    ways[epoch->rescue ? draw(&self->random, COUNT_OF(ways)) : 0](self);
}
