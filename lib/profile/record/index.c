#include "index.h"

#include "base/arithmetic.h"
#include "profile/format/shared.h"

#include <urcu/flavor.h>

/*
 * The table is never resized and loses no node, so there is never anything to reclaim. In this
 * flavour of RCU every thread is therefore always a registered reader inside a read section.
 */
static void do_nothing(void)
{
}

static int always(void)
{
    return 1;
}

static const struct rcu_flavor_struct everlasting_readers = {
    .read_lock = do_nothing,
    .read_unlock = do_nothing,
    .read_ongoing = always,
    .read_quiescent_state = do_nothing,
    .thread_offline = do_nothing,
    .thread_online = do_nothing,
    .register_thread = do_nothing,
    .unregister_thread = do_nothing,
};

bool spk_index_start(struct index *index, void *pool, size_t entry_size)
{
    const unsigned long buckets = 1UL << CHAIN_BITS;

    index->pool = pool;
    index->entry_size = entry_size;
    index->table = cds_lfht_new_flavor(buckets, buckets, buckets, 0, &everlasting_readers, NULL);
    return index->table != NULL;
}

static unsigned long hash_of(uintptr_t key)
{
    return hash_bits(key, CHAIN_BITS);
}

static int matches(struct cds_lfht_node *node, const void *wanted)
{
    const struct entry *entry = (const void *)node;
    return OBSERVE(entry->key) == *(const uintptr_t *)wanted;
}

static struct entry *find(const struct index *index, unsigned long hash, uintptr_t key)
{
    struct cds_lfht_iter position;
    cds_lfht_lookup(index->table, hash, matches, &key, &position);
    return (void *)cds_lfht_iter_get_node(&position);
}

static struct entry *make_changing(const struct index *index, unsigned long hash, uintptr_t key)
{
    for (;;) {
        struct entry *entry = find(index, hash, key);
        if (!entry || CLAIM(entry->key, key, CHANGING))
            return entry;
    }
}

void *spk_index_find(const struct index *index, uintptr_t key)
{
    return find(index, hash_of(key), key);
}

void *spk_index_next_twin(const struct index *index, uintptr_t key, const struct entry *twin)
{
    struct cds_lfht_iter position;
    const struct cds_lfht_node *passed = NULL;

    cds_lfht_lookup(index->table, hash_of(key), matches, &key, &position);
    while (passed != &twin->node && (passed = cds_lfht_iter_get_node(&position)))
        cds_lfht_next_duplicate(index->table, matches, &key, &position);
    return cds_lfht_iter_get_node(&position);
}

void *spk_index_evict(const struct index *index, uintptr_t key, cds_lfht_match_fct is_idle)
{
    struct cds_lfht_iter position;

    cds_lfht_lookup(index->table, hash_of(key), is_idle, NULL, &position);
    struct entry *entry = (void *)cds_lfht_iter_get_node(&position);
    const uintptr_t old = entry ? LOAD(entry->key) : VACANT;
    return old >= FIRST_KEY && CLAIM(entry->key, old, CHANGING) ? entry : NULL;
}

void *spk_index_claim(struct index *index, uintptr_t key, size_t limit)
{
    struct entry *entry = make_changing(index, hash_of(key), VACANT);

    for (size_t used; !entry && (used = LOAD(index->used)) < limit;) {
        if (CLAIM(index->used, used, used + 1)) {
            entry = (void *)(index->pool + used * index->entry_size);
            STORE(entry->key, CHANGING);
            cds_lfht_add(index->table, hash_of(key), &entry->node);
        }
    }
    return entry;
}

void spk_index_publish(struct entry *entry, uintptr_t key)
{
    PUBLISH(entry->key, key); /* pairs with matches() */
}

void *spk_index_withdraw(const struct index *index, uintptr_t key)
{
    return make_changing(index, hash_of(key), key);
}

void spk_index_vacate(struct entry *entry)
{
    PUBLISH(entry->key, VACANT); /* pairs with make_changing() */
}
