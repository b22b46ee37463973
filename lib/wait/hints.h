/*
 * What this process has learned about each contended lock, in a fixed table. It is only advice:
 * entries are updated without locking and may be evicted while in use, which costs time at worst.
 */
#ifndef SPK_ADVICE_H
#define SPK_ADVICE_H

#include <stdint.h>

struct advice {
    volatile uintptr_t lock;
    volatile uint32_t last_used;    /* in ticks */
    volatile uint32_t long_wait_at; /* in ticks: when a very long wait last ended (turn.h) */
    volatile uint32_t history;      /* of spinning (policy.h) */
    volatile uint32_t lean;         /* towards patient polling (policy.h) */
    volatile uint32_t seats;        /* for locks whose word has no room for them (seats.h) */
    volatile uint32_t wakes;        /* only its changing matters */
};

/* About a millisecond. */
static inline uint32_t advice_tick(uint64_t now)
{
    return (uint32_t)(now >> 20);
}

/* Never fails: a lock without an entry takes over the stalest one that it may use. */
struct advice *spk_advice_for(const volatile void *lock, uint64_t now);

void spk_advice_note_wake(const volatile void *lock);

/* A new lock at this address starts afresh. */
void spk_advice_forget(const volatile void *lock);

#endif
