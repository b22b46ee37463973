/*
 * A waiter id is room in a shared lock for one sleeper's name, so that another process can wake it.
 * Only sleepers write it, and without exclusion: a lost, torn or stale name costs a stray post and
 * leaves the sleeper to its next look at the word.
 */
#ifndef SPK_WAITER_ID_H
#define SPK_WAITER_ID_H

#include "arch.h"

/* A thread's name (post.h), in halves because not every CPU can store it whole. */
struct thread_name {
    volatile uint32_t low, high;
};

struct waiter_id {
    struct thread_name sleeper;
    volatile uint32_t signed_at; /* in ticks of 2^20 ns */
};

static inline uint64_t name_load(const struct thread_name *name)
{
    const uint64_t high = arch_load(&name->high);
    return high << 32 | arch_load(&name->low);
}

static inline void name_store(struct thread_name *name, uint64_t thread)
{
    arch_store(&name->high, (uint32_t)(thread >> 32));
    arch_store(&name->low, (uint32_t)thread);
}

/* What a sleeper found on the waiter id, and puts back when it leaves. */
struct signature {
    uint64_t sleeper;
    uint32_t signed_at;
};

#define WAITER_ID_TICK_SHIFT 20

/* Sleepers sign before every sleep, so an older signature is of one that has gone. */
#define SIGNATURE_LASTS 24U

static inline void waiter_id_sign(struct waiter_id *id, uint64_t self, uint64_t now,
                                  struct signature *displaced)
{
    const uint64_t sleeper = name_load(&id->sleeper);
    if (sleeper != self) {
        displaced->sleeper = sleeper;
        displaced->signed_at = arch_load(&id->signed_at);
        name_store(&id->sleeper, self);
    }
    arch_store(&id->signed_at, (uint32_t)(now >> WAITER_ID_TICK_SHIFT));
}

static inline void waiter_id_leave(struct waiter_id *id, uint64_t self, uint64_t now,
                                   struct signature displaced)
{
    const uint32_t age = (uint32_t)(now >> WAITER_ID_TICK_SHIFT) - displaced.signed_at;
    if (name_load(&id->sleeper) == self) {
        name_store(&id->sleeper, age < SIGNATURE_LASTS ? displaced.sleeper : 0);
        arch_store(&id->signed_at, displaced.signed_at);
    }
}

#endif
