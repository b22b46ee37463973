/* The measured loops on condition variables. An operation is one visit to the guarded state. */
#include "round.h"

/* Guarded by the lock. */
static struct ISOLATED {
    uint64_t items;
    uint64_t generation;
    uint64_t yet_to_run;
} state;

static void operate(struct worker *self, struct task hold)
{
    struct slot *slot = self->round->slots;
    const uint64_t count = slot->count[0] + 1;

    slot->payload = perform(hold, slot->payload);
    slot->count[0] = count;
    self->operations++;
}

static void unlock_and_call(struct round *round, lock_call notify, void *cond)
{
    if (round->cell.options & OUTSIDE)
        round->peer.unlock(round->slots->lock);
    notify(cond);
    if (!(round->cell.options & OUTSIDE))
        round->peer.unlock(round->slots->lock);
}

static void put_or_take(struct worker *self, struct task hold)
{
    struct round *round = self->round;
    const bool puts = self->index % 2 == 0;

    while (state.items == (puts ? round->cell.queue_slots : 0))
        round->cond.wait(&round->conds[puts], round->slots->lock);
    state.items += puts ? 1 : UINT64_MAX;
    operate(self, hold);
    unlock_and_call(round, round->cond.signal, &round->conds[!puts]);
}

static void take_turn(struct worker *self, struct task hold)
{
    struct round *round = self->round;
    const uint64_t conds = round->cell.options & RING ? round->cell.workers : 1;

    while (state.generation % round->cell.workers != self->index)
        round->cond.wait(&round->conds[self->index % conds], round->slots->lock);
    state.generation++;
    operate(self, hold);
    unlock_and_call(round, round->cond.signal, &round->conds[(self->index + 1) % conds]);
}

static void wake_everyone(struct worker *self, struct task hold)
{
    struct round *round = self->round;

    while (state.yet_to_run > 0)
        round->cond.wait(&round->conds[1], round->slots->lock);
    state.generation++;
    state.yet_to_run = round->cell.workers - 1;
    operate(self, hold);
    unlock_and_call(round, round->cond.broadcast, &round->conds[0]);
}

static void answer_broadcast(struct worker *self, struct task hold)
{
    struct round *round = self->round;

    while (state.generation == self->operations)
        round->cond.wait(&round->conds[0], round->slots->lock);
    operate(self, hold);
    if (--state.yet_to_run == 0)
        unlock_and_call(round, round->cond.signal, &round->conds[1]);
    else
        round->peer.unlock(round->slots->lock);
}

void wait_and_signal(struct worker *self)
{
    const struct round *round = self->round;
    const struct task hold = task_for(round, round->cell.phase[0].hold);
    const struct task think = task_for(round, round->cell.phase[0].think);

    for (uint64_t thought = self->index; round->stage != OVER; thought = perform(think, thought)) {
        round->peer.lock(round->slots->lock);
        if (round->cell.options & QUEUE)
            put_or_take(self, hold);
        else if (round->cell.options & (PING_PONG | RING))
            take_turn(self, hold);
        else if (self->index == 0)
            wake_everyone(self, hold);
        else
            answer_broadcast(self, hold);
    }
}
