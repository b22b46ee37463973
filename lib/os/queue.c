/*
 * Waiting on an address, for systems that can only wake a thread (post.h).
 *
 * Sleepers sit in one fixed table, filled from the bottom, so a search is as long as the most that
 * ever slept at once. Each slot has a spinlock, and there is one rule: whoever takes the spinlock
 * empties the slot and wakes the sleeper that it finds there, even the wrong one. So a thread that
 * fails to take a spinlock can move on, and nobody waits for anybody: signal handlers are safe, and
 * a waiter that vanishes leaves only a slot for the next wake to clear.
 *
 *     sleeper                         waker
 *     fill a slot                     store word
 *     fence               <---->      fence
 *     load word: sleep if unchanged   search the slots
 *
 * Another process has its own table. So among the sleepers on a shared lock one is the lookout: it
 * signs the lock's waiter id if there is one, and looks at the word between short sleeps. On an
 * unchained queue every sleeper is a lookout.
 */
#include "os.h"

#include "post.h"
#include "spinlock.h"
#include "waiter_id.h"

#include <stddef.h>

/* Sleeps on a shared lock grow with the wait. The others look too, in case the lookout vanishes. */
#define LOOKOUT_SHORTEST (100 * MICROSECOND)
#define LOOKOUT_LONGEST  (4 * MILLISECOND)
#define OTHERS_SHORTEST  (32 * MILLISECOND)

/* Two mappings of one lock agree in their addresses modulo this. */
#define SMALLEST_PAGE 4096U

/* A ticket is these flags and, above them, the order of arrival. */
enum {
    AT_FRONT = 1,
    SHARED = 2,
    LOOKOUT = 4,
    NEXT_TICKET = 8
};

struct slot {
    volatile uint32_t spinlock[SPINLOCK_WORDS];
    volatile uint32_t stay; /* counts emptyings, so its sleeper can tell that it was chosen */
    volatile uint32_t ticket;
    volatile uint32_t passed; /* the next slot has been used */
    volatile uintptr_t word;  /* 0 if empty */
    struct thread_name thread;
};

/* PA-RISC's open spinlock is not zero, and a lock may be used before any start-up code has run. */
#define TIMES_3(...)   __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define TIMES_4(...)   TIMES_3(__VA_ARGS__), __VA_ARGS__
#define TIMES_256(...) TIMES_4(TIMES_4(TIMES_4(TIMES_4(__VA_ARGS__))))
#ifndef EVERY_SLOT
#define EVERY_SLOT(...) TIMES_3(TIMES_3(TIMES_256(__VA_ARGS__)))
#endif

static struct slot slots[] = {EVERY_SLOT({.spinlock = {SPINLOCK_INIT}})};

#define LAST_SLOT (&slots[sizeof slots / sizeof *slots - 1])

/* Sleepers that race for it may draw equal tickets, which is as fair as any order. */
static volatile uint32_t last_ticket;

/* By hash, shared locks whose last lookout was not woken from this process. */
#define ELSEWHERE_BITS 4
static volatile uintptr_t released_elsewhere[1 << ELSEWHERE_BITS];

struct sleeper {
    struct os_queue queue;
    uint64_t name;
    struct slot *slot;
    uint32_t stay;
    bool is_brief; /* its deadline was near when it came */
    bool is_lookout;
    bool has_slept;
};

/* ---- The table ---- */

static struct slot *next_used(struct slot *slot)
{
    return arch_load(&slot->passed) ? slot + 1 : NULL;
}

/* For the spinlock's holder. Returns the thread that it must wake, or 0. */
static uint64_t empty(struct slot *slot)
{
    if (!arch_load_wide(&slot->word))
        return 0;
    arch_store_wide(&slot->word, 0);
    arch_store(&slot->stay, arch_load(&slot->stay) + 1);
    return name_load(&slot->thread);
}

static bool has_lookout(uintptr_t word)
{
    for (struct slot *slot = slots; slot; slot = next_used(slot))
        if (arch_load_wide(&slot->word) == word && (arch_load(&slot->ticket) & LOOKOUT))
            return true;
    return false;
}

static bool enter(struct sleeper *self, bool at_front)
{
    const uintptr_t word = (uintptr_t)self->queue.word;
    struct slot *slot = slots;

    self->is_lookout = self->queue.shared && (self->queue.is_unchained || !has_lookout(word));
    /* One that is about to leave looks out for itself alone. */
    const bool is_relied_on = self->is_lookout && !self->is_brief;
    const uint32_t order = arch_load(&last_ticket) + NEXT_TICKET;
    arch_store(&last_ticket, order);

    for (; arch_load_wide(&slot->word) || !spinlock_try(slot->spinlock); slot++) {
        if (slot == LAST_SLOT)
            return false;
        if (!arch_load(&slot->passed))
            arch_store(&slot->passed, 1);
    }
    const uint64_t evicted = empty(slot);
    self->slot = slot;
    self->stay = arch_load(&slot->stay);
    name_store(&slot->thread, self->name);
    arch_store(&slot->ticket, order | (at_front ? AT_FRONT : 0) |
                                  (self->queue.shared ? SHARED : 0) | (is_relied_on ? LOOKOUT : 0));
    arch_store_wide(&slot->word, word);
    spinlock_release(slot->spinlock);
    if (evicted)
        (void)spk_post(evicted);
    return true;
}

static bool was_chosen(const struct sleeper *self)
{
    return arch_load(&self->slot->stay) != self->stay;
}

/* Returns false if a waker got there first. */
static bool leave(const struct sleeper *self)
{
    if (was_chosen(self) || !spinlock_try(self->slot->spinlock))
        return false;
    const bool is_mine = !was_chosen(self);
    const uint64_t evicted = empty(self->slot);
    spinlock_release(self->slot->spinlock);
    if (evicted && !is_mine)
        (void)spk_post(evicted);
    return is_mine;
}

/* ---- Sleeping ---- */

static volatile uintptr_t *elsewhere_entry(const struct sleeper *self)
{
    return &released_elsewhere[hash_bits((uintptr_t)self->queue.word, ELSEWHERE_BITS)];
}

static bool signs_waiter_id(const struct sleeper *self)
{
    return self->is_lookout && self->queue.waiter_id && spk_post_traits.reaches_other_processes;
}

/* One sleep, of `most` or less. Returns false if the system refuses. */
static bool doze(const struct sleeper *self, uint64_t waited, uint64_t most)
{
    if (self->is_lookout) {
        most = min_u64(most, min_u64(max_u64(LOOKOUT_SHORTEST, waited / 8), LOOKOUT_LONGEST));
        /* Where waits for a post are coarse and none is likely to come, a plain sleep is sooner. */
        if (most < spk_post_traits.shortest_wait && !signs_waiter_id(self) &&
            arch_load_wide(elsewhere_entry(self)) == (uintptr_t)self->queue.word) {
            spk_os_sleep(most);
            return true;
        }
    } else if (self->queue.shared) {
        most = min_u64(most, max_u64(OTHERS_SHORTEST, waited));
    }
    return spk_post_wait(self->name, &self->slot->stay, self->stay, most);
}

static enum os_wait_result sleep_in_slot(struct sleeper *self, uint32_t expected, uint64_t deadline,
                                         struct signature *displaced)
{
    const uint64_t started = spk_os_now();

    for (uint64_t now = started;; now = spk_os_now()) {
        if (signs_waiter_id(self))
            waiter_id_sign(self->queue.waiter_id, self->name, now, displaced);
        arch_fence(); /* pairs with the fence in spk_os_wake() */
        /* As on a futex, a change that woke nobody does not hide that the sleep ran out. */
        if (arch_load(self->queue.word) != expected && (now < deadline || !self->has_slept))
            return OS_CHANGED;
        if (now >= deadline)
            return OS_EXPIRED;
        if (!was_chosen(self) &&
            !doze(self, now - started, deadline == NEVER ? NEVER : deadline - now))
            return OS_REFUSED;
        if (was_chosen(self))
            return OS_WOKEN;
        self->has_slept = true;
    }
}

enum os_wait_result spk_os_wait(struct os_queue queue, uint32_t expected, bool at_front,
                                uint64_t deadline)
{
    if (arch_load(queue.word) != expected)
        return OS_CHANGED;

    struct sleeper self = {.queue = queue, .name = spk_post_self()};
    self.is_brief = deadline <= spk_os_now() + LOOKOUT_LONGEST;
    if (!self.name || !enter(&self, at_front))
        return OS_REFUSED;

    struct signature displaced = {0, 0};
    const enum os_wait_result result = sleep_in_slot(&self, expected, deadline, &displaced);
    if (signs_waiter_id(&self))
        waiter_id_leave(queue.waiter_id, self.name, spk_os_now(), displaced);
    const bool chosen = !leave(&self);

    if (self.is_lookout && spk_post_traits.shortest_wait && (chosen || result == OS_CHANGED))
        arch_store_wide(elsewhere_entry(&self), chosen ? 0 : (uintptr_t)queue.word);
    /*
     * A signal or a look at a changed word costs the sleeper its place. As a wake-up, it earns a
     * new one at the front. A brief sleeper had no place to lose: if one that sits out a handoff
     * went to the front, two threads could pass the lock between them for ever. An unchained queue
     * has no front, and there a wake-up would end a condition wait that nobody has signalled.
     */
    const bool has_lost_place = result == OS_CHANGED && self.has_slept && !self.is_brief;
    return chosen || (has_lost_place && !queue.is_unchained) ? OS_WOKEN : result;
}

/* ---- Waking ---- */

/* How strong a claim the slot's sleeper has on this wake: 0 for none. */
static unsigned claim(struct os_queue queue, uintptr_t word, uint32_t ticket, bool front_first)
{
    if (word == (uintptr_t)queue.word)
        return front_first && (ticket & AT_FRONT) ? 3 : 2;
    return queue.shared && (ticket & SHARED); /* perhaps the same lock, by another mapping */
}

/* Also forgets the queue's named sleeper, if that is one of this process's own. */
static struct slot *choose(struct os_queue *queue, bool front_first, uintptr_t *chosen_word)
{
    struct slot *best = NULL;
    unsigned best_claim = 0;
    uint32_t best_ticket = 0;

    for (struct slot *slot = slots; slot; slot = next_used(slot)) {
        const uintptr_t word = arch_load_wide(&slot->word);
        if (!word || (word ^ (uintptr_t)queue->word) % SMALLEST_PAGE ||
            !spinlock_is_free(slot->spinlock))
            continue;
        if (queue->named && name_load(&slot->thread) == queue->named)
            queue->named = 0;

        const uint32_t ticket = arch_load(&slot->ticket);
        const unsigned its_claim = claim(*queue, word, ticket, front_first);
        const bool is_older = ticket - best_ticket > UINT32_MAX / 2;
        if (its_claim > best_claim || (best && its_claim == best_claim && is_older)) {
            best = slot;
            best_claim = its_claim;
            best_ticket = ticket;
            *chosen_word = word;
        }
    }
    return best;
}

/* A post fails if its thread has ended. That sleeper may have vanished, so another is woken. But it
 * may also have seen its empty slot and left, so it still counts as woken. */
bool spk_os_wake(struct os_queue queue, bool front_first)
{
    bool has_woken = false;
    struct slot *slot;
    uintptr_t word = 0;

    arch_fence(); /* pairs with the fence in sleep_in_slot() */
    while ((slot = choose(&queue, front_first, &word)) != NULL) {
        if (!spinlock_try(slot->spinlock))
            continue;
        const bool as_chosen = arch_load_wide(&slot->word) == word;
        const uint64_t thread = empty(slot);
        spinlock_release(slot->spinlock);
        has_woken |= thread && as_chosen;
        if (thread && spk_post(thread) && as_chosen)
            break;
    }
    return (queue.named && spk_post_traits.reaches_other_processes && spk_post(queue.named)) ||
           has_woken;
}

bool spk_os_wake_all(struct os_queue queue)
{
    bool has_woken = false;

    arch_fence(); /* pairs with the fence in sleep_in_slot() */
    for (struct slot *slot = slots; slot; slot = next_used(slot)) {
        if (arch_load_wide(&slot->word) != (uintptr_t)queue.word || !spinlock_try(slot->spinlock))
            continue;
        const uint64_t thread = empty(slot);
        spinlock_release(slot->spinlock);
        has_woken |= thread != 0;
        if (thread)
            (void)spk_post(thread);
    }
    return has_woken;
}

bool spk_os_sees_all_sleepers(struct os_queue queue)
{
    return !queue.shared;
}

void spk_queue_after_fork(void)
{
    for (struct slot *slot = slots; slot; slot = next_used(slot)) {
        (void)empty(slot);
        spinlock_release(slot->spinlock);
    }
}
