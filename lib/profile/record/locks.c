#include "locks.h"

#include "mappings.h"
#include "origins.h"
#include "profile/format/shared.h"
#include "store.h"
#include "unwind.h"

#include <errno.h>

/* The upper half is for keys that find no idle entry to evict. */
#define ENTRIES     32768
#define MOST_NAMES  8192
#define FILTER_BITS 16

#define OWN_RECORDS  (LOCK_RECORDS / 2)
#define POOL_RECORDS (LOCK_RECORDS / 2 - 4 * KINDS) /* the rest are for the last resort */

static struct index locks;
static struct lock entries[ENTRIES];
static size_t names;

/* Entries for each finer hash of a lock's address: one load acquits a lock that has none. */
static uint16_t filter[1 << FILTER_BITS];

bool spk_locks_start(void)
{
    return spk_index_start(&locks, entries, sizeof *entries);
}

/* ---- Records ---- */

/* A copy made during a change may be torn, but it is terminated. */
static void copy_name(char *to, const char *from)
{
    for (size_t i = 0; i < NAME_SIZE - 1; i++) {
        const char byte = LOAD(from[i]);
        STORE(to[i], byte);
        if (!byte)
            return;
    }
    STORE(to[NAME_SIZE - 1], '\0');
}

static struct lock_record *record_of(const struct lock *lock)
{
    return &spk_recording->locks[LOAD(lock->record)];
}

static uint32_t new_record(const struct lock *lock, enum lock_state state)
{
    const uint32_t index = TAKE_RECORD(locks);
    struct lock_record *record = &spk_recording->locks[index];

    STORE(record->kind, LOAD(lock->kind));
    STORE(record->process, spk_process);
    STORE(record->program, spk_program()->record);
    STORE(record->origin, LOAD(lock->origin));
    STORE(record->address, lock->address);
    STORE(record->place, lock->module ? place_in(lock->module, lock->address) : 0);
    STORE(record->shared_id, LOAD(lock->shared_id));
    STORE(record->first_wait, LOAD(lock->first_wait));
    copy_name(record->name, lock->name);
    PUBLISH(record->state, state); /* pairs with the copy for a report */
    return index;
}

static bool earns_record(uint64_t waiting)
{
    const struct recording_head *head = &spk_recording->head;
    const uint32_t pools = LOAD(head->pools);

    return spk_store_admits(LOAD(head->locks) - pools, OWN_RECORDS, waiting);
}

static uint32_t find_or_add_pool(const struct lock *lock, uint64_t trait, uint32_t limit)
{
    const uint64_t hash = mixed(mixed(mixed(0, SEED_OF_POOL), LOAD(lock->kind)), trait);
    uint32_t pool = spk_store_find(hash, LOCK_RECORDS);

    if (!pool && LOAD(spk_recording->head.pools) < limit &&
        (pool = new_record(lock, LOCK_POOLED))) {
        ADD(spk_recording->head.pools, 1);
        spk_store_list(hash, pool);
    }
    return pool;
}

static uint32_t pool_for(const struct lock *lock)
{
    /* Processes that write their own reports must keep their waits apart. */
    uint64_t trait = mixed(0, spk_seeks_holders ? 0 : spk_process);
    char name[NAME_SIZE];

    copy_name(name, lock->name);
    if (name[0])
        trait = hash_of_text(trait, name);
    else
        trait = mixed(trait, LOAD(lock->origin) ? LOAD(lock->origin) : LOAD(lock->first_wait));

    uint32_t pool = find_or_add_pool(lock, trait, POOL_RECORDS);
    if (!pool)
        pool = find_or_add_pool(&(struct lock){.kind = LOAD(lock->kind)}, 0, LOCK_RECORDS);

    struct lock_record *record = &spk_recording->locks[pool];
    if (LOAD(record->place) != (lock->module ? place_in(lock->module, lock->address) : 0))
        STORE(record->place, 0);
    if (LOAD(record->address) != lock->address) {
        STORE(record->address, 0);
        STORE(record->shared_id, 0);
    }
    return pool;
}

/* Of threads that try at once, one succeeds. The others leave records that count no lock. */
static void move(struct lock *lock, uint32_t from, uint32_t to, bool is_pool)
{
    if (!to || !CLAIM(lock->record, from, to)) /* pairs with spk_lock_awaited() */
        return;
    STORE(lock->is_pooled, is_pool);
    ADD(spk_recording->locks[to].count, 1);
    if (from)
        SUB(spk_recording->locks[from].count, 1);
}

uint32_t spk_lock_record(struct lock *lock, uint64_t waiting)
{
    const uint32_t record = LOAD(lock->record);

    if (UNLIKELY(LOAD(lock->is_pooled)) && earns_record(waiting))
        move(lock, record, new_record(lock, LOCK_LIVE), false);
    return LOAD(lock->record);
}

/* ---- Entries ---- */

struct lock *spk_lock_find(uintptr_t address)
{
    return address >= FIRST_KEY ? spk_index_find(&locks, address) : NULL;
}

struct lock *spk_lock_next_twin(uintptr_t address, const struct lock *twin)
{
    return spk_index_next_twin(&locks, address, &twin->entry);
}

struct lock *spk_lock_with_ticket(uint32_t ticket)
{
    struct lock *lock = &entries[ticket % ENTRIES];
    return LOAD(lock->ticket) == ticket && LOAD(lock->record) ? lock : NULL;
}

static void forget_waits(struct lock *lock)
{
    const uint32_t turn = LOAD(lock->ticket) / ENTRIES + 1;

    STORE(lock->ticket, turn * ENTRIES + (uint32_t)(lock - entries));
    STORE(lock->record, 0);
    STORE(lock->shared_id, 0);
    lock->is_pooled = lock->has_ended_waits = false;
    lock->debt = (struct debt){0};
}

/* For an entry that has been withdrawn. */
static void let_go(struct lock *lock)
{
    spk_debt_forget(&lock->debt, lock->address, lock->kind);
    forget_waits(lock);
    if (lock->name[0])
        SUB(names, 1);
    SUB(filter[hash_bits(lock->address, FILTER_BITS)], 1);
}

static int is_idle(struct cds_lfht_node *node, const void *unused)
{
    struct lock *lock = (void *)node;

    (void)unused;
    return OBSERVE(lock->entry.key) >= FIRST_KEY && LOAD(lock->has_ended_waits) &&
           !LOAD(lock->name[0]) && spk_debt_waiters(&lock->debt) == 0;
}

static struct lock *add(uintptr_t address)
{
    struct lock *lock = spk_index_claim(&locks, address, ENTRIES / 2);

    if (!lock && (lock = spk_index_evict(&locks, address, is_idle)))
        let_go(lock);
    if (!lock && !(lock = spk_index_claim(&locks, address, ENTRIES)))
        return NULL;
    forget_waits(lock);
    STORE(lock->name[0], '\0');
    lock->address = address;
    lock->module = spk_module_note(address);
    ADD(filter[hash_bits(address, FILTER_BITS)], 1);
    spk_index_publish(&lock->entry, address);
    return spk_lock_find(address); /* threads that have added twins mostly agree on one */
}

void spk_lock_retire(uintptr_t address)
{
    bool is_twin = false;

    if (LIKELY(LOAD(filter[hash_bits(address, FILTER_BITS)]) == 0) || address < FIRST_KEY)
        return;
    for (struct lock *lock; (lock = spk_index_withdraw(&locks, address));) {
        struct lock_record *record = record_of(lock);

        if (is_twin)
            SUB(record->count, 1);
        if (!lock->is_pooled)
            STORE(record->state, LOCK_DESTROYED);
        else if (!is_twin)
            ADD(record->destroyed, 1);
        is_twin |= lock->record != 0;
        let_go(lock);
        spk_index_vacate(&lock->entry);
    }
}

/* A module that is unloaded takes its locks with it without a word, and so does a mapping. */
bool spk_lock_is_present(const struct lock *lock)
{
    const struct module *module = lock->module;

    return (!module || module->is_permanent || spk_module_note(lock->address) == module) &&
           (!LOAD(lock->shared_id) || spk_shared_id(lock->address) == LOAD(lock->shared_id));
}

static struct lock *find_present(uintptr_t address)
{
    struct lock *lock = spk_lock_find(address);

    if (!lock || spk_lock_is_present(lock))
        return lock;
    spk_lock_retire(address);
    return NULL;
}

static OUT_OF_LINE void give_record(struct lock *lock, enum lock_kind kind, const void *call_site)
{
    place_t frames[FEW_FRAMES];
    const uint64_t shared_id = spk_shared_id(lock->address);

    STORE(lock->kind, kind);
    STORE(lock->origin, spk_seeks_holders ? spk_origin_of(lock->address) : 0);
    STORE(lock->first_wait, hash_of_frames(1, frames, spk_unwind(call_site, frames, FEW_FRAMES)));
    STORE(lock->shared_id, shared_id);
    if (shared_id)
        spk_debt_share(&lock->debt, shared_id, kind);

    const bool is_pooled = !earns_record(0);
    move(lock, 0, is_pooled ? pool_for(lock) : new_record(lock, LOCK_LIVE), is_pooled);
}

struct lock *spk_lock_awaited(uintptr_t address, enum lock_kind kind, const void *call_site)
{
    struct lock *lock = find_present(address);

    if (UNLIKELY(!lock) && (address < FIRST_KEY || !(lock = add(address))))
        return NULL;
    if (UNLIKELY(!OBSERVE(lock->record)))
        give_record(lock, kind, call_site);
    return LOAD(lock->record) ? lock : NULL;
}

int spk_lock_name(const volatile void *address, const char *name)
{
    if ((uintptr_t)address < FIRST_KEY)
        return EINVAL;

    struct lock *lock = find_present((uintptr_t)address);
    const bool had_name = lock && LOAD(lock->name[0]);
    if (name[0] && !had_name) {
        const bool has_room = LOAD(names) < MOST_NAMES;
        if (!has_room || !(lock || (lock = add((uintptr_t)address)))) {
            ADD(spk_recording->head.dropped_names, 1);
            return ENOSPC;
        }
        ADD(names, 1);
    } else if (!name[0] && had_name) {
        SUB(names, 1);
    }
    if (!lock)
        return 0;
    copy_name(lock->name, name);
    if (LOAD(lock->is_pooled))
        move(lock, LOAD(lock->record), pool_for(lock), true);
    else
        copy_name(record_of(lock)->name, name);
    return 0;
}

void spk_locks_after_fork(void)
{
    for (struct lock *lock = entries; lock < entries + locks.used; lock++) {
        const bool has_lock = lock->entry.key >= FIRST_KEY;

        forget_waits(lock);
        if (has_lock && lock->name[0])
            continue;
        if (has_lock)
            let_go(lock);
        spk_index_vacate(&lock->entry);
    }
}
