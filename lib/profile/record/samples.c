#include "samples.h"

#include "store.h"
#include "thread.h"

uint32_t spk_sample_add(struct lock *lock, enum role role, uint32_t stack, uint64_t waiting)
{
    const uint32_t owner = spk_lock_record(lock, waiting);
    const uint64_t hash = mixed(mixed(mixed(mixed(0, SEED_OF_SAMPLE), owner), stack), role);
    uint32_t index = spk_store_find(hash, SAMPLE_RECORDS);

    if (!index && (index = EARN_RECORD(samples, waiting))) {
        STORE(spk_recording->samples[index].stack, stack);
        STORE(spk_recording->samples[index].role, role);
        PUBLISH(spk_recording->samples[index].lock, owner); /* pairs with the copy for a report */
        spk_store_list(hash, index);
    }
    if (!index)
        ADD(spk_recording->head.dropped_stacks, 1);
    ADD(spk_recording->samples[index].count, 1);
    ADD(spk_recording->samples[index].wait, waiting);
    return index;
}

void spk_sample_hold(uint32_t sample, uint64_t waiting, uint64_t began, uint64_t ended)
{
    struct holds *holds = &spk_recording->samples[sample].holds;

    if (ended - began < LONG_HOLD) {
        ADD(holds->brief_wait, waiting);
        return;
    }
    ADD(holds->long_wait, waiting);
    ADD(holds->lengths, (ended - began) / MICROSECOND * (waiting / MICROSECOND));
}

void spk_sample_announce(uint32_t sample, uint64_t began, uint64_t ended)
{
    if (!sample || ended - began < LONG_HOLD)
        return;

    const uint32_t number = ADD(spk_recording->head.holds, 1) + 1;
    struct hold_record *hold = &spk_recording->holds[number % HOLD_RECORDS];
    STORE(hold->thread, own_thread());
    STORE(hold->sample, sample);
    STORE(hold->began, began);
    STORE(hold->ended, ended);
    PUBLISH(hold->number, number); /* pairs with the command's reading */
}
