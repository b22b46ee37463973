/* The processes and threads that take the locks. */
#include "soak.h"

struct guarded private_locks[LOCKS];
struct primitives private_primitives;

static struct process *process;

/* The same for every thread of the round. */
struct round {
    struct guarded *locks;
    uint32_t lock_count;
    uint32_t turns;
    uint32_t longest_hold; /* in iterations of an empty loop */
    uint32_t pace;         /* as many again, both in and after each hold */
};

static struct round draw_round(uint64_t *random)
{
    struct round round;
    round.locks = draw(random, 2) ? epoch->shared_locks : private_locks;
    round.lock_count = 1 + draw(random, LOCKS);
    round.turns = 1U << draw(random, 17);
    round.longest_hold = round.turns > 1024 ? 16 : 1U << draw(random, 13);
    round.pace = 0;

    /* In tight loops one thread soon runs alone. At this pace, most turns meet a held lock. */
    if (draw(random, 2) == 0) {
        round.locks = epoch->shared_locks;
        round.lock_count = 1;
        round.pace = 300;
    }
    return round;
}

static void acquire(struct actor *self, subject_t *lock)
{
    const uint32_t way = draw(&self->random, 64);
    if (way == 0 && SUBJECT(trylock)(lock) == 0)
        return;
#ifndef SUBJECT_PRELOADED
    if (way == 1 && spinpark_lock_for(lock, UINT64_C(1) << draw(&self->random, 20)) == 0)
        return;
#endif
    take(lock);
}

static void play(struct actor *self, struct round round)
{
    for (uint32_t turn = 0; turn < round.turns; turn++) {
        struct guarded *guarded = &round.locks[draw(&self->random, round.lock_count)];
        acquire(self, &guarded->lock);

        const uint64_t count = guarded->count;
        delay(round.pace + draw(&self->random, round.longest_hold));
        /* About once a round, so that even the shortest make waiters park. */
        if (draw(&self->random, round.turns * THREADS) == 0)
            sleep_ns(US(draw(&self->random, 200)));
        CHECK_EQUAL(guarded->count, count);

        count_turn(self, guarded);
        release(&guarded->lock);
        delay(round.pace);
    }
}

static void play_on_primitives(struct actor *self, struct round round, bool on_ledger)
{
    struct primitives *primitives =
        round.locks == private_locks ? &private_primitives : &epoch->shared_primitives;
    const uint32_t turns = on_ledger ? 1 + round.turns / 4 : 1 + round.turns / 32;

    for (uint32_t turn = 0; turn < turns; turn++) {
        const uint32_t hold = round.pace + draw(&self->random, round.longest_hold);
        const uint64_t sleep = draw(&self->random, turns) ? 0 : US(draw(&self->random, 200));

        if (on_ledger)
            use_ledger(self, &primitives->ledger, hold, sleep);
        else
            use_pool(self, &primitives->pool, hold, sleep);
        delay(round.pace);
    }
}

static void *run_worker(void *actor)
{
    uint64_t common_random = epoch->seed;

    for (int round = 1; round <= epoch->rounds; round++) {
        if (HAS_PRIMITIVES && round % 2 == 0)
            play_on_primitives(actor, draw_round(&common_random), round % 4 == 0);
        else
            play(actor, draw_round(&common_random));
        pthread_barrier_wait(&epoch->round_end);
        if (actor == process->workers)
            POST(process->rounds_done, round);
    }
    return NULL;
}

void *run_process(void *own)
{
    process = own;
    alarm(HANG_SECONDS);
    prepare_mischief();
    prepare_primitives(&private_primitives, 0);
    for (int i = 0; i < LOCKS; i++)
        CHECK_EQUAL(SUBJECT(init)(&private_locks[i].lock, SUBJECT_PRIVATE), 0);
    for (int i = 0; i < THREADS; i++)
        process->threads[i] = start_thread(run_worker, &process->workers[i]);

    /* Mischief only follows progress, since a signal would free a stranded sleeper. */
    for (int seen = -1; seen < epoch->rounds; sleep_ns(US(draw(&process->main.random, 2000)))) {
        const int rounds_done = PEEK(process->rounds_done);
        if (rounds_done != seen && rounds_done < epoch->rounds)
            make_mischief(process);
        seen = rounds_done;
    }

    for (int i = 0; i < THREADS; i++)
        join_thread(process->threads[i]);
    check_mischief();
    process->stats = counters();
    process->private_count = finish_primitives(&private_primitives);
    for (int i = 0; i < LOCKS; i++) {
        check_idle(&private_locks[i].lock);
        process->private_count += private_locks[i].count;
    }
    return NULL;
}
