/*
 * The protocol of version 1.0 on a shared lock, as another process runs it: every change that it
 * makes to the word, without the policy that times them. It keeps no watch over its flags.
 */
#ifndef SCHEDULES_FIRST_RELEASE_H
#define SCHEDULES_FIRST_RELEASE_H

#include "call.h"
#include "settings/settings.h"

enum {
    OLD_CLOSED = 0x01,
    OLD_VACANT = 0x02,
    OLD_SLEEPERS = 0x10,
    OLD_FRONT = 0x20,
    OLD_RESERVED = 0x40,
    OLD_OUTLASTED = 0x80,
    OLD_MARKS = 0xF0,
    OLD_SEAT = 1 << 16
};

static struct os_queue old_queue(volatile uint32_t *word)
{
    return (struct os_queue){.word = word, .shared = true};
}

/* The last to leave a seat clears the whole top half, the stamp included. */
static void old_spin(volatile uint32_t *word)
{
    uint32_t bits;
    do {
        bits = arch_load(word);
    } while (!arch_cas(word, bits, bits % (1U << 22) + OLD_SEAT + stamp_at(CLOCK_START)));
    do {
        bits = arch_load(word);
    } while (bits / OLD_SEAT % 64 &&
             !arch_cas(word, bits, bits / OLD_SEAT % 64 == 1 ? bits % OLD_SEAT : bits - OLD_SEAT));
}

static int old_lock(void *lock)
{
    volatile uint32_t *word = lock;
    const bool overdue = setting(SETTING_FAIR_AFTER) == 0;
    uint32_t wanted = OLD_SLEEPERS | OLD_OUTLASTED | (overdue ? OLD_RESERVED : 0);
    uint32_t owed = 0;
    bool may_take_kept = overdue;

    if (arch_test_and_set_acquire(word))
        return 0;
    if (setting(SETTING_SPIN_MAX))
        old_spin(word);
    for (;;) {
        uint32_t bits = arch_load(word);
        const bool kept = bits & OLD_VACANT;
        if (kept ? may_take_kept : !(bits & OLD_CLOSED)) {
            const uint32_t marks = owed | (kept ? OLD_SLEEPERS : 0);
            if (arch_cas_acquire(word, bits, (bits & ~(uint32_t)OLD_VACANT) | OLD_CLOSED | marks))
                return 0;
            continue;
        }
        if (!kept) {
            if ((bits | wanted) != bits && !arch_cas(word, bits, bits | wanted))
                continue;
            bits |= wanted;
            owed |= OLD_SLEEPERS;
        }
        const uint64_t timeout = kept ? MILLISECOND : setting(SETTING_RESCUE_AFTER);
        const enum os_wait_result result = spk_os_wait(old_queue(word), bits, wanted & OLD_FRONT,
                                                       time_after(call_history()->clock, timeout));
        may_take_kept |= result != OS_CHANGED;
        if (result == OS_WOKEN) {
            owed |= OLD_SLEEPERS | (wanted & OLD_FRONT);
            wanted |= OLD_FRONT;
        }
    }
}

static int old_unlock(void *lock)
{
    volatile uint32_t *word = lock;
    uint32_t bits;
    uint32_t released;

    do {
        bits = arch_load(word);
        released = (bits & ~(uint32_t)(OLD_CLOSED | OLD_VACANT | OLD_MARKS)) |
                   (bits & OLD_RESERVED ? OLD_CLOSED | OLD_VACANT : 0);
    } while (!arch_cas_release(word, bits, released));
    if (bits & OLD_SLEEPERS)
        spk_os_wake(old_queue(word), bits & OLD_FRONT);
    return 0;
}

#endif
