#include "waits.h"

#include "origins.h"
#include "store.h"
#include "thread.h"
#include "unwind.h"

#define MOST_PROBES 16

static uint32_t index_for(uint32_t thread, unsigned probe)
{
    return (hash_bits(thread, 16) + probe) % LOCK_WAITS;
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

static void withdraw(struct wait_record *record)
{
    STORE(record->began, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE); /* pairs with the copy's second look */
}

static void publish(struct wait_record *record, uintptr_t address, const void *call_site,
                    const uint64_t *began)
{
    record->process = spk_process;
    record->began_at = (uintptr_t)began;
    record->address = address;
    record->depth =
        (uint8_t)spk_unwind(call_site, record->frames, spk_seeks_holders ? FEW_FRAMES : 1);
    PUBLISH(record->began, *began); /* pairs with the copy for a report */
}

void spk_wait_enter(const struct observation *observation, const struct lock *lock)
{
    struct wait_record *record = claim(own_thread());

    if (!record)
        return;
    withdraw(record);
    record->lock = LOAD(lock->record);
    record->has_deadline = false;
    record->may_be_for_signal = LOAD(lock->kind) == KIND_SEMAPHORE;
    record->holder_note = 0;
    publish(record, lock->address, observation->site, &observation->began);
}

struct wait_record *spk_wait_find(const struct observation *observation)
{
    const uint32_t thread = own_thread();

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

/* Threads that share a record only cost each other the chance of being seen. */
static struct wait_record *sleep_of(uint32_t thread)
{
    return &spk_recording->waits[LOCK_WAITS + thread % SLEEPS];
}

void spk_sleep_enter(uintptr_t mutex, const void *call_site, const uint64_t *began)
{
    const uint32_t thread = own_thread();
    struct wait_record *record = sleep_of(thread);

    /* A thread mostly sleeps again just where it did, and it holds the mutex while it is here. */
    if (LOAD(record->thread) == thread && record->address == mutex &&
        record->began_at == (uintptr_t)began && record->frames[0] == place_of_call(call_site)) {
        PUBLISH(record->began, *began); /* pairs with the copy for a report */
        return;
    }

    const struct module *module = spk_module_note(mutex);
    withdraw(record);
    STORE(record->thread, thread);
    record->place = module ? place_in(module, mutex) : 0;
    record->program = spk_program()->record;
    record->origin = spk_origin_of(mutex);
    publish(record, mutex, call_site, began);
}

void spk_sleep_leave(void)
{
    const uint32_t thread = own_thread();

    if (LOAD(sleep_of(thread)->thread) == thread)
        STORE(sleep_of(thread)->began, 0);
}
