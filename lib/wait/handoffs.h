/*
 * This process's table of handoffs. An entry says how long trylock should leave the lock to the
 * starving waiter. A libc lock has no bit for a pending handoff, so there the entry is the only
 * record. `pending` and `requested` hold a lock's address, so a stale entry affects no other lock.
 * Entries are hints: a race may overwrite any field.
 */
#ifndef SPK_HANDOFFS_H
#define SPK_HANDOFFS_H

#include "os/copies.h"
#include "stamp.h"
#include "wait.h"

static inline struct handoff *handoff_of(const volatile void *lock)
{
    return &spk_common->handoffs[hash_bits((uintptr_t)lock, HANDOFF_HASH_BITS)];
}

/* What has become of the thread that asked, in the low bits of `requested`. */
enum requester {
    REQUESTER_AWAKE,
    REQUESTER_ASLEEP,  /* so if a wake-up finds nobody, it is taken for gone */
    REQUESTER_ORPHANED /* a fork left it behind */
};

static inline void handoff_request(const volatile void *lock, enum requester requester)
{
    arch_store_wide(&handoff_of(lock)->requested, (uintptr_t)lock | requester);
}

static inline bool requester_is(const volatile void *lock, enum requester requester)
{
    return arch_load_wide(&handoff_of(lock)->requested) == ((uintptr_t)lock | requester);
}

static inline bool handoff_is_requested(const volatile void *lock)
{
    return (arch_load_wide(&handoff_of(lock)->requested) & ~(uintptr_t)REQUESTER_ASLEEP) ==
           (uintptr_t)lock;
}

static inline void handoff_withdraw(const volatile void *lock)
{
    if (handoff_is_requested(lock))
        arch_store_wide(&handoff_of(lock)->requested, 0);
}

static inline bool handoff_was_met_before(const volatile void *lock)
{
    const bool was_met = arch_load_wide(&handoff_of(lock)->met) == (uintptr_t)lock;
    arch_store_wide(&handoff_of(lock)->met, (uintptr_t)lock);
    return was_met;
}

static inline bool handoff_is_pending(const volatile void *lock)
{
    return arch_load_wide(&handoff_of(lock)->pending) == (uintptr_t)lock;
}

static inline void handoff_set_length(const volatile void *lock, uint64_t length)
{
    arch_store(&handoff_of(lock)->lasts, (uint32_t)length);
}

static inline void handoff_begin(const volatile void *lock, uint64_t length)
{
    arch_store(&handoff_of(lock)->began, ticks_at(spk_os_now()));
    handoff_set_length(lock, length);
    arch_store_wide(&handoff_of(lock)->pending, (uintptr_t)lock);
}

static inline void handoff_end(const volatile void *lock)
{
    if (handoff_is_pending(lock))
        arch_store_wide(&handoff_of(lock)->pending, 0);
}

static inline uint64_t handoff_age(const volatile void *lock, uint64_t now)
{
    return ticks_age(arch_load(&handoff_of(lock)->began), now);
}

/* Until a handoff is pending, the entry's time is when its requester last went to sleep. */
static inline void handoff_note_sleep(const volatile void *lock, uint64_t now)
{
    if (!arch_load_wide(&handoff_of(lock)->pending))
        arch_store(&handoff_of(lock)->began, ticks_at(now));
}

static inline bool requester_slept_within(const volatile void *lock, uint64_t time)
{
    return handoff_is_requested(lock) && handoff_age(lock, spk_os_now()) < time;
}

static inline bool handoff_has_expired(const volatile void *lock)
{
    return handoff_age(lock, spk_os_now()) >= arch_load(&handoff_of(lock)->lasts);
}

/* Reading first spares the child a copy of pages in which nothing changes. */
static inline void handoffs_after_fork(void)
{
    for (int i = 0; i < 1 << HANDOFF_HASH_BITS; i++) {
        struct handoff *handoff = &spk_common->handoffs[i];
        const uintptr_t lock = arch_load_wide(&handoff->requested) & ~(uintptr_t)REQUESTER_ASLEEP;
        if (lock)
            arch_store_wide(&handoff->requested, lock | REQUESTER_ORPHANED);
        if (arch_load(&handoff->lasts))
            arch_store(&handoff->lasts, 0);
    }
}

#endif
