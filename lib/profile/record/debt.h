/*
 * While n threads wait for a lock, its debt grows by n nanoseconds every nanosecond.
 *
 * One word tells the debt at any time. Its low bits count the waiters, and the rest holds the ends
 * of all waits less their beginnings, so that adding n times the present gives the total so far.
 * A busy lock cannot afford a cache line that every wait writes, so its word is spread over lanes
 * for the CPUs. A lock that processes share has its account in the recording.
 */
#ifndef SPK_PROFILE_DEBT_H
#define SPK_PROFILE_DEBT_H

#include "profile/format/recording.h"
#include "profile/format/shared.h"

#define BUSY_AFTER 256 /* waits */

/* What this process knows of one lock's account. */
struct debt {
    struct account own;
    struct account *shared; /* stands in for `own` if processes share the lock */
    struct lane *lanes;
    uint64_t charged_at_tick;
    uint64_t counted_at_tick; /* its waiters, without a charge */
    uint32_t waiters;         /* as of the last charge */
    uint32_t waits;           /* until it is busy */
    bool has_sample;
} LINE_ALIGNED;

/* The locks whose releases must be reported, since they have a debt. */
extern INTERNAL struct awaited spk_awaited;

/* From now on, this process's releases answer to waiters in the recording's other processes. */
void spk_debts_start(void);

/* The waiters are in the parent. */
void spk_debts_after_fork(void);

void spk_debt_share(struct debt *debt, uint64_t shared_id, enum lock_kind kind);

/* The kind of a shared lock for which some process waits, or else KINDS. */
enum lock_kind spk_debt_kind_if_awaited(uint64_t shared_id);

void spk_debt_wait_begins(struct debt *debt, uintptr_t address, enum lock_kind kind, uint64_t now);
void spk_debt_wait_ends(struct debt *debt, uint64_t now);
uint32_t spk_debt_waiters(struct debt *debt);

/* What has accrued since the last call. */
uint64_t spk_debt_collect(struct debt *debt, uint64_t now);

/* Releases are no longer reported, unless someone waits. */
void spk_debt_settle(struct debt *debt, uintptr_t address, enum lock_kind kind);

/* This process loses sight of the lock. */
void spk_debt_forget(struct debt *debt, uintptr_t address, enum lock_kind kind);

static inline struct account *account_of(struct debt *debt)
{
    struct account *shared = LOAD(debt->shared);
    return shared ? shared : &debt->own;
}

static inline bool is_busy(const struct debt *debt)
{
    return LOAD(debt->waits) >= BUSY_AFTER;
}

#endif
