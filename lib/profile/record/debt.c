#include "debt.h"

#include "os/os.h"
#include "store.h"

#define WAITER_BITS 16
#define BUSY_LOCKS  512 /* that get lanes */
#define LANES       16
#define MOST_PROBES 16

struct lane {
    uint64_t waiting;
} LINE_ALIGNED;

static uint64_t none_shared[1 << AWAITED_BITS];
struct awaited spk_awaited LINE_ALIGNED = {.shared_by_offset = none_shared};

static struct lane lanes[BUSY_LOCKS][LANES];
static uint32_t busy_locks;

void spk_debts_start(void)
{
    STORE(spk_awaited.shared_by_offset, spk_recording->shared.awaited);
}

void spk_debts_after_fork(void)
{
    memset(spk_awaited.by_hash, 0, sizeof spk_awaited.by_hash);
    spk_awaited.locks = 0;
    memset(lanes, 0, (size_t)min_u64(busy_locks, BUSY_LOCKS) * sizeof *lanes);
    busy_locks = 0;
}

/* ---- Shared accounts ---- */

/* An idle lock's account may pass to another for want of room. That only blurs their shares. */
static struct shared_account *find_shared(uint64_t id, bool adds)
{
    struct shared_account *idle = NULL;

    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        struct shared_account *each =
            &spk_recording->shared.accounts[((mixed(0, id) >> 32) + probe) % SHARED_ACCOUNTS];

        if (adds && !LOAD(each->id))
            (void)CLAIM(each->id, 0, id);
        if (LOAD(each->id) == id)
            return each;
        if (adds && !LOAD(each->account.is_watched))
            idle = each;
    }
    if (idle)
        STORE(idle->id, id);
    return idle;
}

void spk_debt_share(struct debt *debt, uint64_t shared_id, enum lock_kind kind)
{
    struct shared_account *shared = find_shared(shared_id, true);

    if (shared) {
        STORE(shared->kind, kind);
        STORE(debt->shared, &shared->account);
    }
}

enum lock_kind spk_debt_kind_if_awaited(uint64_t shared_id)
{
    const struct shared_account *shared = find_shared(shared_id, false);

    return shared && LOAD(shared->account.is_watched) ? LOAD(shared->kind) % KINDS : KINDS;
}

/* ---- The word ---- */

/* Only the sum matters, so a wait may end in another word than it began in. */
static void add_to(struct debt *debt, uint64_t change)
{
    struct lane *own = LOAD(debt->lanes);
    uint64_t *word = own ? &own[spk_os_cpu() % LANES].waiting : &account_of(debt)->waiting;

    (void)__atomic_fetch_add(word, change, __ATOMIC_SEQ_CST); /* pairs with spk_debt_settle() */
}

static uint64_t sum_of(struct debt *debt)
{
    const struct lane *own = LOAD(debt->lanes);
    uint64_t sum = LOAD(account_of(debt)->waiting);

    for (size_t i = 0; own && i < LANES; i++)
        sum += LOAD(own[i].waiting);
    return sum;
}

uint32_t spk_debt_waiters(struct debt *debt)
{
    return (uint32_t)(sum_of(debt) % (1U << WAITER_BITS));
}

uint64_t spk_debt_collect(struct debt *debt, uint64_t now)
{
    const uint64_t waiting = sum_of(debt);
    /* Signed, since the lanes may show a wait's end without its beginning. */
    const int64_t waiters = (int16_t)(uint16_t)waiting;
    const uint64_t total = waiting - (uint64_t)waiters + ((uint64_t)waiters * now << WAITER_BITS);
    const uint64_t growth = total - LOAD(account_of(debt)->charged);

    STORE(debt->waiters, waiters > 0 ? (uint32_t)waiters : 0);
    if ((int64_t)growth <= 0) /* threads read the clock and the words in any order */
        return 0;
    STORE(account_of(debt)->charged, total);
    return growth >> WAITER_BITS;
}

/* ---- Whether releases are reported ---- */

/* Returns whether that was a change. */
static bool set_watched(struct debt *debt, uintptr_t address, enum lock_kind kind, bool is_watched)
{
    uint32_t *flag = &account_of(debt)->is_watched;
    const int change = is_watched ? 1 : -1;

    if (__atomic_load_n(flag, __ATOMIC_SEQ_CST) == is_watched ||
        SWAP(*flag, is_watched) == is_watched)
        return false;
    if (flag != &debt->own.is_watched) {
        ADD(spk_recording->shared.awaited[address % (1 << AWAITED_BITS)], (uint64_t)change);
        return true;
    }
    ADD(spk_awaited.by_hash[hash_bits(address, AWAITED_BITS)], (uint32_t)change);
    if (kind < KIND_LIBC_SPINLOCK)
        ADD(spk_awaited.locks, (uint32_t)change);
    return true;
}

void spk_debt_settle(struct debt *debt, uintptr_t address, enum lock_kind kind)
{
    (void)set_watched(debt, address, kind, false);
    /* Pairs with add_to(): this thread sees a new waiter, or that one sees the flag clear. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (spk_debt_waiters(debt) != 0)
        (void)set_watched(debt, address, kind, true);
}

void spk_debt_forget(struct debt *debt, uintptr_t address, enum lock_kind kind)
{
    if (!LOAD(debt->shared))
        (void)set_watched(debt, address, kind, false);
}

/* ---- Waiters ---- */

static void count_towards_busy(struct debt *debt)
{
    if (is_busy(debt) || ADD(debt->waits, 1) != BUSY_AFTER - 1 || LOAD(debt->shared) ||
        LOAD(busy_locks) >= BUSY_LOCKS)
        return;
    const uint32_t set = ADD(busy_locks, 1);
    if (set < BUSY_LOCKS)
        STORE(debt->lanes, lanes[set]);
}

void spk_debt_wait_begins(struct debt *debt, uintptr_t address, enum lock_kind kind, uint64_t now)
{
    count_towards_busy(debt);
    add_to(debt, 1 - (now << WAITER_BITS));
    if (spk_seeks_holders && set_watched(debt, address, kind, true))
        STORE(account_of(debt)->held_since, now);
}

void spk_debt_wait_ends(struct debt *debt, uint64_t now)
{
    add_to(debt, (now << WAITER_BITS) - 1);
}
