#include "samples.h"

#include "profile/format/shared.h"
#include "store.h"

#define ENTRIES 32768

struct sample {
    struct entry entry;
    struct sample *next; /* of the same lock */
    uint32_t record;     /* which it keeps when it is vacated */
};

static struct index samples;
static struct sample pool[ENTRIES];

bool spk_samples_start(void)
{
    return spk_index_start(&samples, pool, sizeof *pool);
}

void spk_samples_after_fork(void)
{
    for (struct sample *sample = pool; sample < pool + samples.used; sample++) {
        sample->record = 0;
        spk_index_vacate(&sample->entry);
    }
}

static struct sample *add(struct lock *lock, struct key key)
{
    struct sample *sample = spk_index_claim(&samples, key, ENTRIES);

    if (sample && !sample->record && !(sample->record = TAKE_RECORDS(samples, 1))) {
        spk_index_vacate(&sample->entry);
        sample = NULL;
    }
    if (!sample) {
        ADD(spk_recording->head.dropped_stacks, 1);
        return NULL;
    }
    spk_recording->samples[sample->record] = (struct sample_record){
        .lock = lock->record, .stack = (uint32_t)(key.detail / ROLES), .role = key.detail % ROLES};
    do
        sample->next = LOAD(lock->samples);
    while (!CLAIM(lock->samples, sample->next, sample));
    spk_index_publish(&sample->entry, key);
    return sample;
}

static struct sample *find_or_add(struct lock *lock, uintptr_t stack_and_role)
{
    const struct key key = {(uintptr_t)lock, stack_and_role};
    struct sample *sample = spk_index_find(&samples, key);
    return sample ? sample : add(lock, key);
}

struct sample *spk_sample_for(struct lock *lock, enum role role, uint32_t stack)
{
    return find_or_add(lock, (uintptr_t)stack * ROLES + role);
}

void spk_sample_add(const struct sample *sample, uint64_t count, uint64_t wait)
{
    if (!sample)
        return;
    struct sample_record *record = &spk_recording->samples[sample->record];
    if (count)
        ADD(record->count, count);
    ADD(record->wait, wait);
}

void spk_samples_move(struct lock *lock, struct lock *group)
{
    for (struct sample *sample = OBSERVE(lock->samples), *next; sample; sample = next) {
        struct sample_record *record = &spk_recording->samples[sample->record];

        next = sample->next;
        STORE(record->lock, 0);
        if (group)
            spk_sample_add(find_or_add(group, sample->entry.key.detail), LOAD(record->count),
                           LOAD(record->wait));
        spk_index_vacate(&sample->entry);
    }
}
