/* The measured loop. */
#include "round.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STACK_BYTES  ((size_t)256 * 1024)
#define BETWEEN_NAPS 100000U

static inline void record_wait(struct worker *self, struct slot *slot)
{
    uint64_t since = self->waiting_since;
    self->waiting_since = 0;
    if (self->round->cell.options & TURNS) {
        if (slot->released_at > since)
            since = slot->released_at;
        slot->released_at = 0;
    }
    if (self->round->stage == MEASURING)
        histogram_add(&self->waits, now() - since);
}

/* Compiled twice, so that an untimed round carries no trace of the timing. */
static inline __attribute__((always_inline)) void run_phase(struct worker *self, bool timed)
{
    const struct round *round = self->round;
    const unsigned options = round->cell.options;
    const unsigned phase = round->phase;
    const struct task hold = task_for(round, round->cell.phase[phase].hold);
    struct task think = task_for(round, round->cell.phase[phase].think);
    if (options & FIFO && self->index == 0)
        think.sleep = BETWEEN_NAPS;
    const lock_call lock = round->peer.lock;
    const lock_call unlock = round->peer.unlock;
    const uint64_t locks = round->cell.locks;
    const bool apart = options & APART;
    struct slot *slot = round->slots;
    uint64_t thought = self->index + self->operations * round->cell.workers;

    while (round->stage != OVER && round->phase == phase) {
        if (locks > 1) {
            thought = work(thought, 1);
            slot = &round->slots[(thought >> 32) * locks >> 32];
        }
        if (timed)
            self->waiting_since = now();
        lock(slot->lock);
        if (timed)
            record_wait(self, slot);

        /* Read before the hold and written after it, so that any overlap loses a count. */
        const uint64_t count = slot->count[apart] + 1;
        slot->payload = perform(hold, slot->payload);
        slot->count[apart] = count;
        self->operations++;

        if (timed && options & TURNS)
            slot->released_at = now();
        unlock(slot->lock);
        while (timed && options & TURNS && slot->released_at && round->stage != OVER)
            nap(BETWEEN_NAPS);
        thought = perform(think, thought);
    }
}

/* Nobody can overtake, so one worker that is held up holds up all those behind it. */
static void walk_hand_over_hand(struct worker *self)
{
    const struct round *round = self->round;
    const struct task hold = task_for(round, round->cell.phase[0].hold);
    const struct task think = task_for(round, round->cell.phase[0].think);
    struct slot *const last = &round->slots[round->cell.locks - 1];

    for (uint64_t thought = self->index; round->stage != OVER; thought = perform(think, thought)) {
        round->peer.lock(round->slots->lock);
        for (struct slot *slot = round->slots; slot <= last; slot++) {
            const uint64_t count = slot->count[0] + 1;
            slot->payload = perform(hold, slot->payload);
            slot->count[0] = count;
            self->operations++;
            if (slot < last)
                round->peer.lock(slot[1].lock);
            round->peer.unlock(slot->lock);
        }
    }
}

static void *run_worker(void *argument)
{
    struct worker *self = argument;
    struct round *round = self->round;
    if (round->cell.options & FIFO && self->index == 0 && !take_real_time_priority(1))
        skip("real-time priority is not permitted");

    /* All start spread out: a short round can end before the scheduler would spread them. */
    pin_worker(self->index);
    pthread_barrier_wait(&round->gate);
    if (!(round->cell.options & PINNED))
        unpin_worker();

    while (round->stage != OVER) {
        if (round->cell.options & COUPLED)
            walk_hand_over_hand(self);
        else if (round->cell.options & READS)
            read_and_write(self);
        else if (round->cell.options & SIGNALS)
            wait_and_signal(self);
        else if (round->timed)
            run_phase(self, true);
        else
            run_phase(self, false);
    }
    return NULL;
}

static void start_process(struct worker *worker)
{
    const pid_t process = fork();
    if (process < 0)
        err(EXIT_FAILURE, "cannot start process %u", worker->index + 1);
    if (process == 0) {
        die_with_parent();
        run_worker(worker);
        _exit(EXIT_SUCCESS);
    }
    worker->process = process;
    clock_getcpuclockid(process, &worker->cpu_clock);
}

static void start_thread(struct worker *worker)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    const int error = pthread_create(&thread, &attributes, run_worker, worker);
    if (error)
        errx(EXIT_FAILURE, "cannot start thread %u: %s", worker->index + 1, strerror(error));
    pthread_getcpuclockid(thread, &worker->cpu_clock);
    pthread_attr_destroy(&attributes);
}

void start_workers(struct round *round)
{
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&round->gate, &attributes, round->cell.workers + 1);

    for (unsigned i = 0; i < round->cell.workers; i++) {
        struct worker *worker = &round->workers[i];
        worker->round = round;
        worker->index = i;
        if (round->cell.processes)
            start_process(worker);
        else
            start_thread(worker);
    }
}
