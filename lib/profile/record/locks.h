/*
 * The locks that have been waited for or named. An entry holds no figures, so an idle one can make
 * way for another at any time. While records are plentiful each lock gets one of its own. After
 * that it counts in a pool of its like, until it has earned one.
 */
#ifndef SPK_PROFILE_LOCKS_H
#define SPK_PROFILE_LOCKS_H

#include "debt.h"
#include "index.h"
#include "modules.h"

struct lock {
    struct entry entry;
    uintptr_t address;
    const struct module *module; /* if it is part of a variable */
    enum lock_kind kind;
    uint32_t ticket; /* changes when the entry passes to another lock */
    uint32_t record; /* 0 while it has only a name */
    bool is_pooled;
    bool has_ended_waits;
    uint32_t origin;
    uint64_t shared_id;
    uint64_t first_wait;
    char name[NAME_SIZE];
    struct debt debt;
};

/* Returns false for want of memory. */
bool spk_locks_start(void);

/* Keeps the names, and forgets the rest. */
void spk_locks_after_fork(void);

/* First waits that begin together can give a lock several entries. */
struct lock *spk_lock_find(uintptr_t address);
struct lock *spk_lock_next_twin(uintptr_t address, const struct lock *twin);

bool spk_lock_is_present(const struct lock *lock);

/* With a record, or NULL if there is no room. */
struct lock *spk_lock_awaited(uintptr_t address, enum lock_kind kind, const void *call_site);

/* NULL if its entry has passed to another lock. */
struct lock *spk_lock_with_ticket(uint32_t ticket);

/* The record in which to count this much waiting, which may earn the lock its own. */
uint32_t spk_lock_record(struct lock *lock, uint64_t waiting);

/* The lock at the address has been destroyed. */
void spk_lock_retire(uintptr_t address);

/* As spinpark_name(). */
int spk_lock_name(const volatile void *address, const char *name);

#endif
