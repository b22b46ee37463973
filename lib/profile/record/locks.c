#include "locks.h"

#include "origins.h"
#include "profile/format/shared.h"
#include "store.h"

#include <errno.h>

#define ENTRIES      16384
#define LIVE_ENTRIES (ENTRIES - 1024) /* the rest are kept for groups */
#define MOST_NAMES   8192
#define FILTER_BITS  16

/* So many destroyed locks that are variables keep a row each. */
#define MOST_VARIABLES 256

static struct index locks;
static struct lock pool[ENTRIES];
static size_t names;
static size_t variables;

/* Entries for each finer hash of a lock's address: one load acquits a lock that has none. */
static uint16_t filter[1 << FILTER_BITS];

bool spk_locks_start(void)
{
    return spk_index_start(&locks, pool, sizeof *pool);
}

void spk_copy_name(char *to, const char *from)
{
    for (size_t i = 0; i < NAME_SIZE - 1; i++) {
        const char byte = LOAD(from[i]);
        STORE(to[i], byte);
        if (!byte)
            return;
    }
    STORE(to[NAME_SIZE - 1], '\0');
}

static void write_record(const struct lock *lock)
{
    struct lock_record *record = &spk_recording->locks[LOAD(lock->record)];
    const uintptr_t address = LOAD(lock->address);
    const struct module *module = LOAD(lock->module);

    STORE(record->kind, LOAD(lock->kind));
    STORE(record->process, spk_process);
    STORE(record->program, spk_program()->record);
    STORE(record->origin, LOAD(lock->origin));
    STORE(record->count, LOAD(lock->count));
    STORE(record->address, address);
    STORE(record->place, address && module ? place_in(module, address) : 0);
    spk_copy_name(record->name, lock->name);
    STORE(record->state, LOAD(lock->state));
}

/* An entry keeps its record when it is vacated. */
static bool has_record(struct lock *lock)
{
    if (!LOAD(lock->record))
        (void)CLAIM(lock->record, 0, TAKE_RECORDS(locks, 1));
    return LOAD(lock->record) != 0;
}

static void forget_waits(struct lock *lock)
{
    STORE(lock->state, LOCK_UNUSED);
    lock->count = 0;
    lock->sites = NULL;
    lock->samples = NULL;
    lock->debt = (struct debt){0};
}

static struct lock *claim(struct key key, size_t limit)
{
    struct lock *lock = spk_index_claim(&locks, key, limit);

    if (lock) {
        forget_waits(lock);
        STORE(lock->name[0], '\0');
        STORE(lock->address, 0);
        lock->origin = 0;
    }
    return lock;
}

/* ---- Live locks ---- */

struct lock *spk_lock_find(uintptr_t address)
{
    return spk_index_find(&locks, (struct key){address, 0});
}

struct lock *spk_lock_next_twin(uintptr_t address, const struct lock *twin)
{
    return spk_index_next_twin(&locks, (struct key){address, 0}, &twin->entry);
}

static struct lock *add(uintptr_t address)
{
    const struct key key = {address, 0};
    struct lock *lock = claim(key, LIVE_ENTRIES);

    if (!lock)
        return NULL;
    STORE(lock->address, address);
    PUBLISH(lock->module, spk_module_note(address)); /* pairs with a snapshot's reading */
    ADD(filter[hash_bits(address, FILTER_BITS)], 1);
    spk_index_publish(&lock->entry, key);
    return spk_lock_find(address); /* threads that have added twins mostly agree on one */
}

struct lock *spk_lock_awaited(uintptr_t address, enum lock_kind kind)
{
    struct lock *lock = spk_lock_find(address);

    if (LIKELY(lock && OBSERVE(lock->state) == LOCK_LIVE))
        return lock;
    lock = lock ? lock : add(address);
    if (!lock || !has_record(lock))
        return NULL;
    STORE(lock->kind, kind);
    STORE(lock->origin, spk_is_read_outside ? spk_origin_of(address) : 0);
    if (spk_is_read_outside && spk_origin_is_shared(address))
        STORE(lock->debt.shared, &spk_recording->shared.accounts[hash_bits(address, AWAITED_BITS)]);
    STORE(lock->count, 1);
    PUBLISH(lock->state, LOCK_LIVE); /* pairs with the test above */
    write_record(lock);
    return lock;
}

int spk_lock_name(const volatile void *address, const char *name)
{
    if (!is_lock_address((uintptr_t)address))
        return EINVAL;

    struct lock *lock = spk_lock_find((uintptr_t)address);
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
    if (lock) {
        spk_copy_name(lock->name, name);
        write_record(lock);
    }
    return 0;
}

struct lock *spk_lock_withdraw(uintptr_t address)
{
    if (LIKELY(LOAD(filter[hash_bits(address, FILTER_BITS)]) == 0) || !is_lock_address(address))
        return NULL;
    return spk_index_withdraw(&locks, (struct key){address, 0});
}

void spk_lock_vacate(struct lock *lock)
{
    STORE(spk_recording->locks[lock->record].state, LOCK_UNUSED);
    if (lock->name[0])
        SUB(names, 1);
    SUB(filter[hash_bits(lock->address, FILTER_BITS)], 1);
    spk_index_vacate(&lock->entry);
}

/* ---- Groups ---- */

static struct key group_key(enum lock_state state, enum lock_kind kind, uintptr_t trait)
{
    return (struct key){FIRST_OWNER + (uintptr_t)state * KINDS + kind, trait};
}

/* `first` is its first member, or NULL if its members are unknown. */
static struct lock *find_or_add_group(enum lock_state state, enum lock_kind kind, uintptr_t trait,
                                      const struct lock *first)
{
    const struct key key = group_key(state, kind, trait);
    struct lock *group = spk_index_find(&locks, key);

    if (group || !(group = claim(key, ENTRIES)))
        return group;
    if (!has_record(group)) {
        spk_index_vacate(&group->entry);
        return NULL;
    }
    STORE(group->kind, kind);
    STORE(group->state, state);
    if (first) {
        group->origin = first->origin;
        STORE(group->address, first->address);
        PUBLISH(group->module, first->module); /* pairs with a snapshot's reading */
        spk_copy_name(group->name, first->name);
    }
    write_record(group);
    spk_index_publish(&group->entry, key);
    return group;
}

struct lock *spk_lock_group_untracked(enum lock_kind kind, uintptr_t call_site)
{
    return find_or_add_group(LOCK_UNTRACKED, kind, call_site, NULL);
}

static bool keeps_own_row(const struct lock *lock)
{
    return lock->module &&
           (spk_index_find(&locks, group_key(LOCK_DESTROYED, lock->kind, lock->address)) ||
            (LOAD(variables) < MOST_VARIABLES && ADD(variables, 1) < MOST_VARIABLES));
}

/* What a reader would know the lock by: its name, its variable, its origin or its call site. */
static uintptr_t trait_of(const struct lock *lock, uintptr_t call_site)
{
    uint64_t hash = 0;

    for (const char *at = lock->name; *at; at++)
        hash = mixed(hash, (unsigned char)*at);
    if (hash)
        return (uintptr_t)hash;
    if (keeps_own_row(lock))
        return lock->address;
    return lock->origin ? lock->origin : call_site;
}

struct lock *spk_lock_group_destroyed(const struct lock *lock, uintptr_t call_site, bool counts)
{
    struct lock *group =
        find_or_add_group(LOCK_DESTROYED, lock->kind, trait_of(lock, call_site), lock);

    if (group) {
        if (counts || LOAD(group->count) == 0)
            ADD(group->count, 1);
        if (LOAD(group->address) != lock->address)
            STORE(group->address, 0);
        write_record(group);
    }
    return group;
}

void spk_locks_after_fork(void)
{
    for (struct lock *lock = pool; lock < pool + locks.used; lock++) {
        const uintptr_t owner = lock->entry.key.owner;

        lock->record = 0;
        forget_waits(lock);
        if (!is_lock_address(owner))
            spk_index_vacate(&lock->entry);
        else if (!lock->name[0])
            spk_lock_vacate(lock);
    }
    variables = 0;
}
