/* The measured loop on a reader-writer lock. */
#include "round.h"

#include <stdlib.h>

static inline __attribute__((always_inline)) void run(struct worker *self, bool timed)
{
    const struct round *round = self->round;
    const struct peer_rwlock calls = round->rwlock;
    const struct task hold = task_for(round, round->cell.phase[0].hold);
    const struct task think = task_for(round, round->cell.phase[0].think);
    const uint64_t write_below = ((uint64_t)round->cell.write_percent << 32) / 100;
    const bool apart = round->cell.options & APART;
    struct slot *slot = round->slots;

    for (uint64_t dice = work(self->index, 9), thought = 0; round->stage != OVER;) {
        dice = work(dice, 1);
        const bool writes = dice >> 32 < write_below;

        if (timed)
            self->waiting_since = now();
        (writes ? calls.write : calls.read)(slot->lock);
        if (timed && round->stage == MEASURING)
            histogram_add(&self->waits, now() - self->waiting_since);
        if (timed)
            self->waiting_since = 0;

        const uint64_t count = slot->count[apart];
        thought = perform(hold, thought);
        if (writes) {
            slot->count[apart] = count + 1;
            self->writes++;
            calls.end_write(slot->lock);
        } else {
            if (slot->count[apart] != count)
                errx(EXIT_FAILURE, "the lock did not exclude: a reader saw a write");
            calls.end_read(slot->lock);
        }
        self->operations++;
        thought = perform(think, thought);
    }
}

void read_and_write(struct worker *self)
{
    if (self->round->timed)
        run(self, true);
    else
        run(self, false);
}
