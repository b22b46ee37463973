#include "retakers.h"

#include "../outside/tasks.h"
#include "profile/format/shared.h"
#include "recorded.h"

static bool sleeps_on_mutex(const struct seen_wait *wait)
{
    struct system_call call;
    pid_t holder = 0;

    /* The holder is much cheaper to read, and an idle thread's mutex mostly has none. */
    return spk_read_holder(wait, &holder) && holder && read_task_call(wait->thread, &call) &&
           call.number >= 0 && call.arguments[0] == wait->address;
}

/* The mutex may never have been waited for before. */
static uint32_t record_of_mutex(struct recording *recording, const struct seen_wait *wait)
{
    for (uint32_t i = 1; i < LOCK_RECORDS && i <= LOAD(recording->head.locks); i++) {
        const struct lock_record *lock = &recording->locks[i];
        if (LOAD(lock->address) == wait->address && LOAD(lock->state) == LOCK_LIVE &&
            LOAD(lock->process) == (uint32_t)wait->process)
            return i;
    }

    const uint32_t index = take_record(&recording->head.locks, LOCK_RECORDS);
    recording->locks[index] = (struct lock_record){
        .kind = KIND_LIBC_MUTEX,
        .process = (uint32_t)wait->process,
        .program = LOAD(wait->record->program),
        .origin = LOAD(wait->record->origin),
        .count = 1,
        .address = wait->address,
        .place = LOAD(wait->record->place),
    };
    PUBLISH(recording->locks[index].state, LOCK_LIVE); /* pairs with the copy for a report */
    return index;
}

void find_retakers(struct recording *recording, uint64_t now)
{
    struct seen_wait wait;

    for (size_t i = LOCK_WAITS; i < WAIT_RECORDS; i++) {
        if (!is_wait_for_lock(recording, i) &&
            spk_sight_wait(recording, i, now, is_recorded, &wait) && sleeps_on_mutex(&wait)) {
            wait.sighting->retaken_lock = record_of_mutex(recording, &wait);
            wait.sighting->retaking_since = now;
        }
    }
}
