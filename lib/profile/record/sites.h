/*
 * The exact figures of each pair of lock and call site. They start in one record that all threads
 * update atomically. A busy site gets a lane for each CPU, which the waited-for lock itself guards,
 * so that counting a wait takes a few plain stores to cache lines that stay where they are.
 */
#ifndef SPK_PROFILE_SITES_H
#define SPK_PROFILE_SITES_H

#include "locks.h"

struct site {
    struct entry entry;
    struct lock *lock; /* NULL for the waits that found no room at all */
    struct site *next; /* of the same lock */
    const struct module *module;
    uint32_t record;
    uint32_t lanes; /* the first of their records */
    bool has_sample;
};

/* Returns false for want of memory. */
bool spk_sites_start(void);
void spk_sites_after_fork(void);

/* Never NULL. For want of room it may belong to a group, or to no lock. */
struct site *spk_site_for(uintptr_t lock, enum lock_kind kind, uintptr_t call_site);

void spk_site_count(struct site *site, const struct wait *wait);

/* Adds its figures to `sum`. */
void spk_site_sum(struct figures *sum, const struct site *site);

/* Moves a withdrawn lock's figures to a group, or with NULL to the dropped waits. */
void spk_sites_move(struct lock *lock, struct lock *group);

/* Every entry that has ever been in use. */
const struct site *spk_sites_all(size_t *count);

static inline uintptr_t call_site_of(const struct site *site)
{
    return __atomic_load_n(&site->entry.key.detail, __ATOMIC_RELAXED);
}

#endif
