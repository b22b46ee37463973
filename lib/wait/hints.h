/*
 * What this process has learned about each contended lock, in a fixed table. It is only hints:
 * entries are updated without locking and may be evicted while in use, which costs time at worst.
 */
#ifndef SPK_HINTS_H
#define SPK_HINTS_H

#include <stdint.h>

struct hints {
    volatile uintptr_t lock;
    volatile uint32_t last_used;    /* in ticks */
    volatile uint32_t long_wait_at; /* in ticks: when a very long wait last ended (turn.h) */
    volatile uint32_t history;      /* of spinning (policy.h) */
    volatile uint32_t lean;         /* towards patient polling (policy.h) */
    volatile uint32_t seats;        /* for locks whose word has no room for them (seats.h) */
    volatile uint32_t wakes;        /* only its changing matters */
};

/* About a millisecond. */
static inline uint32_t hints_tick(uint64_t now)
{
    return (uint32_t)(now >> 20);
}

/* Never fails: a lock without an entry takes over the stalest one that it may use. */
struct hints *spk_hints_for(const volatile void *lock, uint64_t now);

void spk_hints_note_wake(const volatile void *lock);

/* A new lock at this address starts afresh. */
void spk_hints_forget(const volatile void *lock);

#endif
