/*
 * Where the waiters of glibc's conditions spin. Each takes a slot in the condition's bucket before
 * it releases its mutex. The slot holds the condition's address, and in its low bits one of
 *
 *                  (1) a signal
 *      SPINNING  ----------------------------------->  SIGNALLED
 *       |    |                                            ^
 *       |    +------------------->  CLAIMED  -------------+
 *       |      (2) a broadcast               (3) has done with the condition
 *       | (4) the spin ends
 *       v
 *      IN_GLIBC    with its gate shut, until glibc has queued the waiter
 *
 * The gate is a locked mutex that the waiter passes to glibc in place of its own. glibc unlocks it
 * once a signal can find the waiter. So a signal goes to one spinner, or waits for every gate and
 * goes to glibc. Nothing here is a lock, and a thread never waits for another condition's threads.
 * Addresses are only compared.
 */
#ifndef SPK_PRELOAD_COND_SLOTS_H
#define SPK_PRELOAD_COND_SLOTS_H

#include "glibc/mutex.h"
#include "os/cell.h"
#include "wait/wait.h"

#ifndef BUCKET_BITS
#define BUCKET_BITS 8
#define SLOTS       15U
#endif

enum slot_state {
    SPINNING,
    CLAIMED,
    SIGNALLED,
    IN_GLIBC,
    SLOT_STATE = 3
};

/*
 * Slots are dealt in a ring, so that those after the latest are the oldest.
 *
 *    31     16 15    0
 *   +---------+-------+
 *   |  next   | taken |      `dealt`, which is 0 while none is taken
 *   +---------+-------+
 */
#define NEXT_SHIFT 16
#define ALL_TAKEN  ((1U << SLOTS) - 1)

struct bucket {
    volatile uint32_t dealt;
    volatile uint32_t crowd; /* those who wait without a slot (cond_crowd.h) */
    volatile uintptr_t slots[SLOTS];
} LINE_ALIGNED;

struct cond_slots {
    struct bucket buckets[1 << BUCKET_BITS];
    pthread_mutex_t gates[1 << BUCKET_BITS][SLOTS + 1]; /* the last is the crowd's */
};

/* A condition's place in the table. */
struct place {
    struct bucket *bucket;
    pthread_mutex_t *gates;
    uintptr_t cond;
};

static inline struct place place_of(struct cond_slots *table, const void *cond)
{
    const uint32_t index = hash_bits((uintptr_t)cond, BUCKET_BITS);
    return (struct place){&table->buckets[index], table->gates[index], (uintptr_t)cond};
}

static inline bool slot_is(struct place place, unsigned slot, enum slot_state state)
{
    return arch_load_wide(&place.bucket->slots[slot]) == (place.cond | state);
}

/* Fails if the slot is no longer the condition's and SPINNING. */
static inline bool slot_end_spin(struct place place, unsigned slot, enum slot_state state)
{
    return slot_is(place, slot, SPINNING) &&
           arch_cas_wide(&place.bucket->slots[slot], place.cond | SPINNING, place.cond | state);
}

static inline volatile uint32_t *gate_of(struct place place, unsigned slot)
{
    return glibc_mutex_futex(&place.gates[slot]);
}

/* The thread that last shut the gate. glibc does not use this word of a plain mutex. */
static inline volatile uint32_t *keeper_of(struct place place, unsigned slot)
{
    return glibc_mutex_depth(&place.gates[slot]);
}

/* A signal handler must not wait for its own thread. As on glibc, it has then come too early. */
static inline bool is_own_thread(uint32_t thread)
{
    return thread && thread == spk_os_thread_id();
}

/* Passes the time while another thread is a few instructions from done, unless it is preempted. */
static inline void await_briefly(struct wait *wait, bool *has_begun)
{
    if (!*has_begun)
        spk_wait_begin(wait, NULL, NEVER);
    *has_begun = true;
    if (!spk_wait_spin(wait))
        (void)spk_wait_park(wait, unwakeable, NEVER);
}

#define AWAIT_WHILE(condition)                                                                     \
    do {                                                                                           \
        if (UNLIKELY(condition)) {                                                                 \
            struct wait wait = {.object = NULL};                                                   \
            for (bool has_begun = false; condition;)                                               \
                await_briefly(&wait, &has_begun);                                                  \
        }                                                                                          \
    } while (0)

/* ---- The waiter ---- */

/* Returns SLOTS if all are taken. The release of the mutex then publishes the slot. */
static inline unsigned slot_take(struct place place)
{
    uint32_t dealt;
    unsigned slot;

    do {
        dealt = arch_load(&place.bucket->dealt);
        if ((dealt & ALL_TAKEN) == ALL_TAKEN)
            return SLOTS;
        for (slot = (dealt >> NEXT_SHIFT) % SLOTS; dealt & 1U << slot;)
            slot = (slot + 1) % SLOTS;
    } while (!arch_cas_acquire(&place.bucket->dealt, dealt, /* pairs with slot_give_up() */
                               (dealt & ALL_TAKEN) | 1U << slot | (slot + 1) << NEXT_SHIFT));
    arch_store_wide(&place.bucket->slots[slot], place.cond | SPINNING);
    return slot;
}

static inline void slot_give_up(struct place place, unsigned slot)
{
    uint32_t dealt;
    uint32_t left;

    arch_store_wide(&place.bucket->slots[slot], 0);
    do {
        dealt = arch_load(&place.bucket->dealt);
        left = dealt & ~(1U << slot);
    } while (!arch_cas_release(&place.bucket->dealt, dealt, left & ALL_TAKEN ? left : 0));
}

static inline void await_release(struct place place, unsigned slot)
{
    AWAIT_WHILE(slot_is(place, slot, CLAIMED));
    light_fence(); /* pairs with slots_release() */
}

/* Returns the gate with which to wait in glibc, or NULL once the waiter has been signalled. */
static inline pthread_mutex_t *slot_stop_spinning(struct place place, unsigned slot)
{
    if (slot_is(place, slot, SPINNING)) {
        arch_store(keeper_of(place, slot), (uint32_t)spk_os_thread_id());
        arch_store(gate_of(place, slot), GLIBC_HELD);
        arch_fence(); /* pairs with the first fence in gate_is_shut() */
        (void)slot_end_spin(place, slot, IN_GLIBC); /* 4 */
    }
    if (slot_is(place, slot, IN_GLIBC))
        return &place.gates[slot];
    await_release(place, slot);
    return NULL;
}

/* ---- The signaller. It need find only those who began to wait before it began. ---- */

/* glibc takes the gate back as contended, so only a waiter on its way in leaves this value. */
static inline bool gate_is_shut(struct place place, unsigned slot)
{
    if (!slot_is(place, slot, IN_GLIBC))
        return false;
    light_fence(); /* pairs with slot_stop_spinning() */
    const bool is_shut = arch_load(gate_of(place, slot)) == GLIBC_HELD;
    light_fence(); /* pairs with glibc's release of the gate */
    return is_shut;
}

/*
 * Puts the condition's spinners in `state`, oldest first, and stops at the first if that is
 * SIGNALLED. Returns their slots. Unless it stopped, glibc has queued every other waiter.
 */
static inline uint32_t slots_notify(struct place place, enum slot_state state)
{
    const uint32_t dealt = arch_load(&place.bucket->dealt);
    uint32_t notified = 0;

    for (unsigned slot = dealt >> NEXT_SHIFT, left = dealt & ALL_TAKEN; left; slot++) {
        slot %= SLOTS;
        if (!(left & 1U << slot))
            continue;
        left -= 1U << slot;
        if (!slot_end_spin(place, slot, state)) { /* 1 or 2 */
            AWAIT_WHILE(gate_is_shut(place, slot) &&
                        !is_own_thread(arch_load(keeper_of(place, slot))));
            continue;
        }
        notified |= 1U << slot;
        if (state == SIGNALLED)
            break;
    }
    return notified;
}

/* Until now they could neither wait again and be woken twice, nor free the condition. */
static inline void slots_release(struct place place, uint32_t claimed)
{
    light_fence(); /* pairs with await_release() */
    for (unsigned slot = 0; claimed >> slot; slot++)
        if (claimed & 1U << slot)
            arch_store_wide(&place.bucket->slots[slot], place.cond | SIGNALLED); /* 3 */
}

static inline bool slot_is_unknown_to_glibc(struct place place, unsigned slot)
{
    const uintptr_t seen = arch_load_wide(&place.bucket->slots[slot]);

    if ((seen & ~(uintptr_t)SLOT_STATE) != place.cond)
        return false;
    return (seen & SLOT_STATE) != IN_GLIBC || gate_is_shut(place, slot);
}

/* Destroying waits for every waiter to leave, and glibc sees to those that it has queued. */
static inline void slots_await_leaving(struct place place)
{
    const uint32_t taken = arch_load(&place.bucket->dealt) & ALL_TAKEN;

    for (unsigned slot = 0; taken >> slot; slot++)
        AWAIT_WHILE(slot_is_unknown_to_glibc(place, slot));
    light_fence(); /* pairs with the one in pass_signal_on() */
}

/* Whether a waiter has the slot, on any condition, and glibc has not queued it. */
static inline bool slot_is_ahead_of_glibc(struct place place, unsigned slot)
{
    const uintptr_t seen = arch_load_wide(&place.bucket->slots[slot]);

    place.cond = seen & ~(uintptr_t)SLOT_STATE;
    return (arch_load(&place.bucket->dealt) & 1U << slot) &&
           ((seen & SLOT_STATE) != IN_GLIBC || gate_is_shut(place, slot));
}

#endif
