/*
 * A writer that waits for readers may vanish, as it does in a forked child. So DRAINING belongs to
 * no thread. Whoever clears it thereby becomes the mutex's holder. To evict a live writer by
 * mistake only costs it a turn.
 */
#ifndef SPK_EVICTION_H
#define SPK_EVICTION_H

#include "audit.h"

/* A live writer has to go back to sleep after a probe, so a lock gets one in each period. An entry
 * is a period above a hash of a lock. The hash changes with the period, so a lock that finds its
 * entries taken has others next time. */
static bool probe_is_due(const struct rwlock *lock)
{
    const uint32_t period = (uint32_t)(spk_os_now() / PROBE_WRITER_EVERY);
    const uint32_t hash = hash_bits(hash_bits((uintptr_t)lock, 32) ^ hash_bits(period, 32), 16);
    const uint32_t own = period << 16 | hash;

    for (uint32_t i = 0; i < ENTRIES_PER_PROBE; i++) {
        volatile uint32_t *entry = &spk_common->probes[(hash + i) % MOST_PROBES];
        const uint32_t latest = arch_load(entry);
        if (latest == own || latest >> 16 != own >> 16)
            return latest != own && arch_cas(entry, latest, own);
    }
    return false;
}

/* A sleeping writer has vanished if a wake-up, sent as a probe, finds nobody. */
static bool probe_finds_no_writer(struct rwlock *lock, uint32_t bits)
{
    const struct os_queue queue = readers_queue(lock);

    return (bits & READERS_PARKED) && wake_would_reach_writer(queue) &&
           !requester_slept_within(queue.word, PROBE_OWN_WRITER_AFTER) && probe_is_due(lock) &&
           cell_swap(&lock->readers, bits, bits - READERS_PARKED) && wake_finds_no_writer(queue);
}

static bool writer_has_vanished(struct rwlock *lock, uint32_t bits, uint64_t waited_to_read)
{
    const struct os_queue queue = readers_queue(lock);

    if (!queue.shared && requester_is(queue.word, REQUESTER_ORPHANED))
        return true;
    /* Where no wake-up can show it, the only sign is that the caller has waited long. */
    if (waited_to_read > WRITER_STEPS_BACK_WITHIN && !wake_would_reach_writer(queue))
        return true;
    if (bits >= READERS_ONE)
        return probe_finds_no_writer(lock, bits);
    /* The readers have left, and the writer gets a while to come. */
    if (!handoff_is_pending(queue.word))
        handoff_begin(queue.word, handoff_is_requested(queue.word) ? OWN_WRITER_COMES_WITHIN
                                                                   : WOKEN_COMES_WITHIN);
    return handoff_has_expired(queue.word);
}

/* Releases the mutex of a DRAINING writer that has vanished, and returns whether it did. */
static bool evict_writer(struct rwlock *lock, uint64_t waited_to_read)
{
    uint32_t bits = cell_read(&lock->readers);

    /* A writer in another process cannot say that it came, and the next must get its own time. */
    if (!(bits & READERS_DRAINING) || bits >= READERS_ONE)
        handoff_end(&lock->readers.bits);
    if (!(bits & READERS_DRAINING) || !writer_has_vanished(lock, bits, waited_to_read))
        return false;
    do {
        if (!((bits = cell_read(&lock->readers)) & READERS_DRAINING))
            return false;
    } while (!readers_swap_and_wake(lock, bits, bits & ~READERS_DRAINING));
    handoff_end(&lock->readers.bits);
    set_audited(lock, false);
    release_and_wake(&lock->mutex, false);
    return true;
}

#endif
