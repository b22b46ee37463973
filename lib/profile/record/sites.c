#include "sites.h"

#include "os/os.h"
#include "store.h"

#define LANES 64 /* further CPUs share them */

static uint64_t hash_of_site(uint32_t lock, place_t place, uint32_t lane)
{
    return mixed(mixed(mixed(mixed(0, SEED_OF_SITE), lock), place), lane);
}

/* Whether whoever has acquired the lock is the only one who can count in its record. */
static bool is_guarded(const struct lock *lock)
{
    const enum lock_kind kind = LOAD(lock->kind);

    return !LOAD(lock->is_pooled) &&
           (kind == KIND_SPINPARK || kind == KIND_REPLACED_SPINLOCK ||
            kind == KIND_REPLACED_MUTEX || kind == KIND_LIBC_SPINLOCK || kind == KIND_LIBC_MUTEX);
}

/* A lane is a luxury, and so brings no waiting with which to earn its record. */
static uint32_t find_or_add(uint32_t lock, const void *call_site, uint32_t lane, uint64_t waiting,
                            bool *is_new)
{
    const place_t place = place_of_call(call_site);
    const uint64_t hash = hash_of_site(lock, place, lane);
    uint32_t index = spk_store_find(hash, SITE_RECORDS);

    if (UNLIKELY(!index) && (index = EARN_RECORD(sites, lane ? 0 : waiting))) {
        struct site_record *record = &spk_recording->sites[index];

        STORE(record->address, (uintptr_t)call_site - 1);
        STORE(record->place, place);
        PUBLISH(record->lock, lock); /* pairs with the copy for a report */
        spk_store_list(hash, index);
        *is_new = true;
    }
    return index;
}

bool spk_site_count(struct lock *lock, const void *call_site, const struct wait *wait)
{
    const bool has_lanes = wait->acquired && is_busy(&lock->debt) && is_guarded(lock);
    const uint32_t record = spk_lock_record(lock, wait->length);
    const uint32_t lane = has_lanes ? 1 + spk_os_cpu() % LANES : 0;
    bool is_new = false;
    uint32_t site = lane ? find_or_add(record, call_site, lane, 0, &is_new) : 0;

    if (LIKELY(site)) {
        spk_figures_count_alone(&spk_recording->sites[site].figures, wait);
        return is_new;
    }
    site = find_or_add(record, call_site, 0, wait->length, &is_new);
    spk_figures_count(
        site ? &spk_recording->sites[site].figures : &spk_recording->head.dropped_waits, wait);
    return is_new;
}
