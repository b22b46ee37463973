/* The locks that have been waited for or named, and the groups that stand for several. */
#ifndef SPK_PROFILE_LOCKS_H
#define SPK_PROFILE_LOCKS_H

#include "index.h"
#include "modules.h"

/* What this process knows of one lock's account. */
struct debt {
    struct account own;
    struct account *shared; /* stands in for `own` if processes share the lock */
    struct lane *lanes;
    uint64_t charged_at_tick;
    const struct sample *last_holder; /* NULL unless the last charge was sampled */
    uint32_t waiters;                 /* as of the last charge */
    uint32_t waits;                   /* until it is busy */
    bool is_watched;                  /* it counts in spk_awaited */
    bool has_sample;
} LINE_ALIGNED;

struct lock {
    struct entry entry;
    enum lock_state state; /* LOCK_UNUSED while it has only a name */
    enum lock_kind kind;
    uint32_t record;
    uint32_t origin;
    uint64_t count;
    uintptr_t address;
    const struct module *module;
    struct site *sites;
    struct sample *samples;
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

/* These return NULL if there is no room. */
struct lock *spk_lock_awaited(uintptr_t address, enum lock_kind kind);
struct lock *spk_lock_group_untracked(enum lock_kind kind, uintptr_t call_site);

/* The group that takes over a destroyed lock's waits. Its twins must pass `counts` as false. */
struct lock *spk_lock_group_destroyed(const struct lock *lock, uintptr_t call_site, bool counts);

/* To be followed by spk_lock_vacate(). NULL if the address has no entry, or no further one. */
struct lock *spk_lock_withdraw(uintptr_t address);
void spk_lock_vacate(struct lock *lock);

/* As spinpark_name(). */
int spk_lock_name(const volatile void *address, const char *name);

/* A copy made during a change may be torn, but it is terminated. */
void spk_copy_name(char *to, const char *from);

/* Whether it is an address, and not the key of a group. */
static inline bool is_lock_address(uintptr_t address)
{
    return address >= FIRST_OWNER + LOCK_STATES * KINDS;
}

#endif
