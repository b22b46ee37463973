/*
 * A process's private index of its locks: a fixed pool of entries in liburcu's lock-free hash
 * table. Nothing here blocks or allocates, once it has started.
 *
 * No entry is ever unlinked, for no thread here can afford to wait for a grace period: a reader may
 * have been interrupted by a handler that wants the very lock that the waiter holds. Instead the
 * hash is short, and a vacated entry is taken in place by the next key with the same hash.
 *
 *     VACANT --claim--> CHANGING --publish--> a key --withdraw--> CHANGING --vacate--> VACANT
 *
 * Two threads may add the same key at once. Reports merge such twins.
 */
#ifndef SPK_PROFILE_INDEX_H
#define SPK_PROFILE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <urcu/rculfhash.h>

#define CHAIN_BITS 12 /* of the hash */

enum {
    VACANT,
    CHANGING,
    FIRST_KEY
};

/* The first member of whatever is indexed. The others keep their values while it is vacant. */
struct entry {
    struct cds_lfht_node node;
    uintptr_t key;
};

struct index {
    struct cds_lfht *table;
    char *pool;
    size_t entry_size;
    size_t used;
};

/* Returns false for want of memory. */
bool spk_index_start(struct index *index, void *pool, size_t entry_size);

void *spk_index_find(const struct index *index, uintptr_t key);

/* The next entry with the key after `twin`, or NULL. */
void *spk_index_next_twin(const struct index *index, uintptr_t key, const struct entry *twin);

/* An entry to fill in and publish under the key, or NULL if that would use more than `limit`. */
void *spk_index_claim(struct index *index, uintptr_t key, size_t limit);
void spk_index_publish(struct entry *entry, uintptr_t key);

/* Takes an entry with the key out of sight and returns it, or NULL if there is none. */
void *spk_index_withdraw(const struct index *index, uintptr_t key);

/* Withdraws an idle entry whose place the key could take, and returns it, or NULL. */
void *spk_index_evict(const struct index *index, uintptr_t key, cds_lfht_match_fct is_idle);

void spk_index_vacate(struct entry *entry);

#endif
