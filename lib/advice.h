/*
 * What this process has learned about each contended lock, in a fixed table. It is only advice:
 * entries are updated without locking and may be evicted while in use, which costs time at worst.
 */
#ifndef SPK_ADVICE_H
#define SPK_ADVICE_H

#include <stdint.h>

struct advice {
    volatile uintptr_t lock;
    volatile uint32_t last_used; /* in ticks of about a millisecond */
    volatile uint32_t history;   /* policy.h */
    volatile uint32_t lean;      /* policy.h */
    volatile uint32_t seats;     /* seats.h, for locks whose word has no room for them */
};

/* Never fails: a lock without an entry takes over the stalest one that it may use. */
struct advice *spk_advice_for(const volatile void *lock, uint64_t now);

/* A new lock at this address starts afresh. */
void spk_advice_forget(const volatile void *lock);

#endif
