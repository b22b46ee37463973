/*
 * Entries come from a fixed pool and live in liburcu's lock-free hash table. None is ever unlinked,
 * for no thread here can afford to wait for a grace period: a reader may have been interrupted by a
 * handler that wants the very lock that the waiter holds. Instead the hash is short, and a vacated
 * entry is taken in place by the next key with the same hash.
 *
 *     VACANT --claim--> CHANGING --publish--> a lock's address --claim--> CHANGING --> VACANT
 *
 * Two threads may add the same key at once. Reports merge such twins, and destruction takes both.
 * A lock cannot be destroyed while a thread waits for it, so a waiter's tally stays its own.
 */
#include "registry.h"

#include "base/arithmetic.h"
#include "readers.h"
#include "shared.h"

#include <errno.h>
#include <string.h>
#include <urcu/urcu-bp.h>

#include <urcu/rculfhash.h> /* after the flavour */

#define ENTRIES      16384
#define LOCK_ENTRIES (ENTRIES - 1024) /* the rest are kept for merging by call site */
#define MOST_NAMES   8192
#define HASH_BITS    11
#define FILTER_BITS  16

/* Owners that are not locks. */
#define VACANT    0U
#define CHANGING  1U
#define DESTROYED 2U
#define UNTRACKED 3U

/* Sites that are not calls. */
#define NAME_SITE UINTPTR_MAX
#define ANY_SITE  (UINTPTR_MAX - 1)

struct key {
    uintptr_t owner;
    uintptr_t site;
};

struct entry {
    struct cds_lfht_node node; /* first, so that a node is its entry */
    struct key key;
    struct tally *lanes;
    const struct module *site_module;
    const struct module *lock_module;
    char name[NAME_SIZE];

    /* Of the destroyed locks that were merged here. */
    uint64_t locks;
    uint64_t destruction; /* the latest */
    uintptr_t address;    /* the first */
    bool addresses_differ;
    bool names_differ;

    struct tally tally;
};

static struct cds_lfht *table;
static struct entry pool[ENTRIES];
static size_t pool_used;
static size_t names;
static uint64_t destructions;
static struct tally dropped_waits;
static uint64_t dropped_names;

/* Entries for each finer hash of a lock's address: one load acquits a lock that has none. */
static uint16_t filter[1 << FILTER_BITS];

bool spk_registry_start(void)
{
    const unsigned long buckets = 1UL << HASH_BITS;
    table = cds_lfht_new_flavor(buckets, buckets, buckets, 0, &urcu_bp_flavor, NULL);
    return table != NULL;
}

/* ---- Entries, within a read section ---- */

static bool is_lock(uintptr_t owner)
{
    return owner > UNTRACKED;
}

static unsigned long hash_of(struct key key)
{
    return hash_bits(is_lock(key.owner) ? key.owner : key.site, HASH_BITS);
}

static int matches(struct cds_lfht_node *node, const void *wanted)
{
    const struct entry *entry = (const void *)node;
    const struct key *key = wanted;
    return OBSERVE(entry->key.owner) == key->owner &&
           (key->site == ANY_SITE || LOAD(entry->key.site) == key->site);
}

static struct entry *find(unsigned long hash, struct key key)
{
    struct cds_lfht_iter position;
    cds_lfht_lookup(table, hash, matches, &key, &position);
    return (void *)cds_lfht_iter_get_node(&position);
}

/* Makes one of the owner's entries CHANGING and returns it, or NULL if there is none. */
static struct entry *claim_one(unsigned long hash, uintptr_t owner)
{
    for (;;) {
        struct entry *entry = find(hash, (struct key){owner, ANY_SITE});
        if (!entry || CLAIM(entry->key.owner, owner, CHANGING))
            return entry;
    }
}

static struct entry *claim_from_pool(unsigned long hash, size_t limit)
{
    for (size_t used; (used = LOAD(pool_used)) < limit;) {
        if (CLAIM(pool_used, used, used + 1)) {
            STORE(pool[used].key.owner, CHANGING);
            cds_lfht_add(table, hash, &pool[used].node);
            return &pool[used];
        }
    }
    return NULL;
}

/* Returns NULL if there is no room. `site_module` may be NULL while the site is in use. */
static struct entry *add(struct key key, const struct module *site_module)
{
    struct entry *entry = claim_one(hash_of(key), VACANT);
    if (!entry)
        entry = claim_from_pool(hash_of(key), is_lock(key.owner) ? LOCK_ENTRIES : ENTRIES);
    if (!entry)
        return NULL;

    STORE(entry->key.site, key.site);
    STORE(entry->name[0], '\0');
    PUBLISH(entry->site_module, site_module ? site_module : spk_module_note(key.site));
    if (is_lock(key.owner)) {
        PUBLISH(entry->lock_module, spk_module_note(key.owner));
        ADD(filter[hash_bits(key.owner, FILTER_BITS)], 1);
    }
    if (key.site == NAME_SITE)
        ADD(names, 1);
    PUBLISH(entry->key.owner, key.owner);
    return entry;
}

static struct entry *find_or_add(struct key key, const struct module *site_module)
{
    struct entry *entry = find(hash_of(key), key);
    return LIKELY(entry) ? entry : add(key, site_module);
}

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

/* ---- Recording ---- */

struct tally *spk_registry_tally_for(const volatile void *lock, const void *call_site)
{
    const bool in_section = spk_read_begin();
    struct entry *own = find_or_add((struct key){(uintptr_t)lock, (uintptr_t)call_site}, NULL);
    struct entry *merged =
        own ? NULL : find_or_add((struct key){UNTRACKED, (uintptr_t)call_site}, NULL);
    spk_read_end(in_section);

    if (LIKELY(own))
        return spk_tally_choose(&own->tally, &own->lanes);
    return merged ? &merged->tally : &dropped_waits;
}

int spk_registry_name(const volatile void *lock, const char *name)
{
    const struct key key = {(uintptr_t)lock, NAME_SITE};
    if (!is_lock(key.owner))
        return EINVAL;

    const bool in_section = spk_read_begin();
    struct entry *entry = find(hash_of(key), key);
    if (!entry && name[0] && LOAD(names) < MOST_NAMES)
        entry = add(key, NULL);
    spk_read_end(in_section);

    if (entry) {
        copy_name(entry->name, name);
    } else if (name[0]) {
        ADD(dropped_names, 1);
        return ENOSPC;
    }
    return 0;
}

/* ---- Destruction ---- */

struct departure {
    uintptr_t address;
    uint64_t number;
    char name[NAME_SIZE];
};

static void note_departure(struct entry *merged, const struct entry *entry,
                           const struct departure *departure)
{
    char name[NAME_SIZE];

    if (__atomic_exchange_n(&merged->destruction, departure->number, __ATOMIC_RELAXED) ==
        departure->number)
        return; /* a twin */
    if (ADD(merged->locks, 1) == 0) {
        STORE(merged->address, departure->address);
        PUBLISH(merged->lock_module, LOAD(entry->lock_module));
        copy_name(merged->name, departure->name);
    }
    copy_name(name, merged->name);
    if (LOAD(merged->address) != departure->address)
        STORE(merged->addresses_differ, true);
    if (strcmp(name, departure->name) != 0)
        STORE(merged->names_differ, true);
}

static void vacate(struct entry *entry, const struct departure *departure)
{
    const uintptr_t site = LOAD(entry->key.site);
    struct figures figures = {0};

    spk_tally_sum(&figures, &entry->tally, OBSERVE(entry->lanes));
    if (waits_in(&figures) > 0) {
        struct entry *merged = find_or_add((struct key){DESTROYED, site}, LOAD(entry->site_module));
        if (merged)
            note_departure(merged, entry, departure);
        spk_figures_add(merged ? &merged->tally.figures : &dropped_waits.figures, &figures);
    }
    spk_tally_clear(&entry->tally, &entry->lanes);
    if (site == NAME_SITE)
        SUB(names, 1);
    SUB(filter[hash_bits(departure->address, FILTER_BITS)], 1);
    PUBLISH(entry->key.owner, VACANT);
}

static OUT_OF_LINE void vacate_all(uintptr_t lock)
{
    const struct key name_key = {lock, NAME_SITE};
    const unsigned long hash = hash_of(name_key);
    const bool in_section = spk_read_begin();

    if (is_lock(lock) && find(hash, (struct key){lock, ANY_SITE})) {
        struct departure departure = {lock, ADD(destructions, 1) + 1, ""};
        struct entry *entry = find(hash, name_key);
        if (entry)
            copy_name(departure.name, entry->name);
        while ((entry = claim_one(hash, lock)))
            vacate(entry, &departure);
    }
    spk_read_end(in_section);
}

void spk_registry_lock_gone(const volatile void *lock)
{
    if (LOAD(filter[hash_bits((uintptr_t)lock, FILTER_BITS)]) != 0)
        vacate_all((uintptr_t)lock);
}

/* ---- Reading ---- */

size_t spk_registry_size(void)
{
    return LOAD(pool_used);
}

/* Returns false, leaving the reading zeroed, if the entry is not in use or changes hands. */
static bool read_entry(struct reading *reading, const struct entry *entry)
{
    const uintptr_t owner = OBSERVE(entry->key.owner);
    if (owner == VACANT || owner == CHANGING)
        return false;

    reading->site.address = LOAD(entry->key.site);
    reading->site.module = OBSERVE(entry->site_module);
    reading->lock.module = OBSERVE(entry->lock_module);
    spk_tally_sum(&reading->figures, &entry->tally, OBSERVE(entry->lanes));
    if (!LOAD(entry->names_differ))
        copy_name(reading->name, entry->name);

    if (owner == UNTRACKED) {
        reading->state = LOCK_UNTRACKED;
    } else if (owner == DESTROYED) {
        reading->state = LOCK_DESTROYED;
        reading->locks = LOAD(entry->locks);
        reading->destruction = LOAD(entry->destruction);
        reading->lock.address = LOAD(entry->addresses_differ) ? 0 : LOAD(entry->address);
    } else {
        reading->state = LOCK_LIVE;
        reading->locks = 1;
        reading->lock.address = owner;
    }
    if (OBSERVE(entry->key.owner) == owner)
        return true;
    memset(reading, 0, sizeof *reading);
    return false;
}

size_t spk_registry_read(struct reading *readings, size_t size, struct dropped *dropped)
{
    const bool in_section = spk_read_begin();
    struct cds_lfht_iter position;
    size_t count = 0;

    for (cds_lfht_first(table, &position); position.node; cds_lfht_next(table, &position)) {
        const struct entry *entry = (const void *)position.node;
        if (entry < pool + size && read_entry(&readings[count], entry))
            count++;
    }
    spk_read_end(in_section);

    spk_tally_sum(&dropped->figures, &dropped_waits, NULL);
    dropped->names = LOAD(dropped_names);
    return count;
}

void spk_registry_forget_waits(void)
{
    for (struct entry *entry = pool; entry < pool + pool_used; entry++) {
        spk_tally_clear(&entry->tally, &entry->lanes);
        entry->locks = 0;
        entry->addresses_differ = entry->names_differ = false;
    }
    memset(&dropped_waits, 0, sizeof dropped_waits);
}
