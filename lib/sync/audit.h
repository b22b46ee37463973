/*
 * A thread can seem to hold a lock, by a stale note or a full row, and such threads could pass a
 * writer for ever. So a writer that has to sleep holds an audit, in which its process lists each
 * hold that passes. A true nested reader has an older hold, which is not in the list. So readers
 * pass only while the lock has more holds than the list.
 */
#ifndef SPK_AUDIT_H
#define SPK_AUDIT_H

#include "readers.h"

/* An entry of the list is a hash of a thread, and below that the number of an audit. The list fills
 * from the bottom. */
#define AUDIT_NUMBER ((uintptr_t)0xff)
#define NEVER_USED   0U
#define VACANT       AUDIT_NUMBER

/* Of locks with one number, only the latest is audited. */
static inline uint32_t audit_number(const struct rwlock *lock)
{
    return hash_bits((uintptr_t)lock, AUDIT_HASH_BITS) + 1;
}

static inline struct audit *audit_of(const struct rwlock *lock)
{
    return &spk_common->audits[audit_number(lock) - 1];
}

static inline bool is_audited(const struct rwlock *lock)
{
    return arch_load_wide(&audit_of(lock)->lock) == (uintptr_t)lock;
}

static inline uint32_t audit_handovers(const struct rwlock *lock)
{
    return arch_load(&audit_of(lock)->handed_over);
}

/* The hash is wide, since two threads with one hash would keep removing each other's entries. */
static inline uintptr_t own_pass(const struct rwlock *lock)
{
    return (own_identity() * FIBONACCI & ~AUDIT_NUMBER) | audit_number(lock);
}

/* `excused` entries are taken to have outlived their holds. With `leaves_room`, the lock's entries
 * must also be fewer than the free ones. It searches again if holds that came or went meanwhile
 * could have changed the answer. */
static bool audit_admits(const struct rwlock *lock, uint32_t excused, bool leaves_room)
{
    while (is_audited(lock)) {
        const uint32_t additions = arch_load(&audit_of(lock)->additions);
        const uint32_t before = cell_read(&lock->readers) / READERS_ONE;
        uint32_t used = 0;
        uint32_t passes = 0;
        uintptr_t entry = VACANT;
        bool has_passed = false; /* a thread with a listed hold needs no older one */

        for (int i = 0; i < MOST_PASSES && entry != NEVER_USED; i++) {
            entry = arch_load_wide(&spk_common->passes[i]);
            used += entry != NEVER_USED && entry != VACANT;
            passes += (entry & AUDIT_NUMBER) == audit_number(lock);
            has_passed |= entry == own_pass(lock);
        }
        if (leaves_room && !has_passed && passes >= MOST_PASSES - used)
            return false;
        const uint32_t after = cell_read(&lock->readers) / READERS_ONE;
        if (min_u64(before, after) + excused + has_passed > passes)
            return true;
        if (before + excused + has_passed <= passes &&
            additions == arch_load(&audit_of(lock)->additions))
            return false;
    }
    return true;
}

/* If the list is full, the hold counts as an older one. */
static void audit_note_pass(const struct rwlock *lock)
{
    (void)own_add(&audit_of(lock)->additions, 1);
    for (int i = 0; i < MOST_PASSES; i++) {
        const uintptr_t entry = arch_load_wide(&spk_common->passes[i]);
        if ((entry == NEVER_USED || entry == VACANT) &&
            arch_cas_wide(&spk_common->passes[i], entry, own_pass(lock)))
            return;
    }
}

/* Removes up to `most` entries that equal `wanted` in these bits. */
static void remove_passes(uintptr_t wanted, uintptr_t bits, int most)
{
    uintptr_t entry = VACANT;

    for (int i = 0; i < MOST_PASSES && entry != NEVER_USED && most > 0; i++) {
        entry = arch_load_wide(&spk_common->passes[i]);
        most -= (entry & bits) == wanted && arch_cas_wide(&spk_common->passes[i], entry, VACANT);
    }
}

/* A thread without a note may be releasing another's hold, which may be listed. */
static OUT_OF_LINE void audit_note_release(const struct rwlock *lock, struct reader self)
{
    if (spk_note_find(self.row, self.tag) || arch_load(&self.row->other_holds) ||
        spk_note_find(self.row, self.tag | NOTE_INHERITED))
        remove_passes(own_pass(lock), UINTPTR_MAX, 1);
    else
        (void)own_add(&audit_of(lock)->handed_over, 1);
}

/* Either change empties the lock's part of the list. */
static void set_audited(const struct rwlock *lock, bool on)
{
    if (is_audited(lock) == on)
        return;
    arch_store_wide(&audit_of(lock)->lock, on ? (uintptr_t)lock : 0);
    arch_store(&audit_of(lock)->handed_over, 0);
    remove_passes(audit_number(lock), AUDIT_NUMBER, MOST_PASSES);
}

#endif
