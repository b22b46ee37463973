#include "waits.h"

#include "store.h"
#include "unwind.h"

#define MOST_PROBES 16

static uint32_t index_for(uint32_t thread, unsigned probe)
{
    return (hash_bits(thread, 16) + probe) % WAIT_RECORDS;
}

/* A thread's own record is of a wait that it left by a jump, or that a handler interrupts. */
static struct wait_record *claim(uint32_t thread)
{
    for (unsigned probe = 0; probe < 2 * MOST_PROBES; probe++) {
        const uint32_t index = index_for(thread, probe % MOST_PROBES);
        struct wait_record *record = &spk_recording->waits[index];
        const uint32_t user = LOAD(record->thread);
        /* What a dead process waited for is kept as long as there is room. */
        const bool is_free =
            !user || (probe >= MOST_PROBES && LOAD(spk_recording->sightings[index].has_vanished));

        if (user == thread || (is_free && CLAIM(record->thread, user, thread)))
            return record;
    }
    return NULL;
}

void spk_wait_enter(const struct observation *observation, const struct lock *lock)
{
    struct wait_record *record = claim(spk_own_thread());

    if (!record)
        return;
    STORE(record->began, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE); /* pairs with the copy's second look */
    record->process = spk_process;
    record->lock = LOAD(lock->record);
    record->has_deadline = false;
    record->began_at = (uintptr_t)&observation->began;
    record->address = lock->address;
    record->depth =
        spk_unwind(observation->site, record->frames, spk_seeks_holders ? FEW_FRAMES : 1);
    PUBLISH(record->began, observation->began); /* pairs with the copy for a report */
}

struct wait_record *spk_wait_find(const struct observation *observation)
{
    const uint32_t thread = spk_own_thread();

    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        struct wait_record *record = &spk_recording->waits[index_for(thread, probe)];
        if (LOAD(record->thread) == thread && LOAD(record->began) == observation->began)
            return record;
    }
    return NULL;
}

void spk_wait_leave(const struct observation *observation)
{
    struct wait_record *record = spk_wait_find(observation);

    if (record) {
        STORE(record->began, 0);
        PUBLISH(record->thread, 0); /* pairs with claim() */
    }
}
