#include "stuck.h"

#include "base/checkers.h"
#include "base/log.h"
#include "os/os.h"
#include "settings/control.h"
#include "settings/settings.h"
#include "site.h"
#include "spinpark.h"
#include "stuck_message.h"
#include "wait/slow_path.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define SLOT_BITS         9
#define SLOTS             (1 << SLOT_BITS)
#define EPISODES_PER_SLOT 3

/* What is known of the locks with one hash. A cache line, so that unrelated locks share none. */
static union slot {
    struct {
        /* The first to be taken keeps the place. The others' holders stay unknown. */
        volatile struct holder_note note;
        volatile uintptr_t episodes[EPISODES_PER_SLOT]; /* locks that were announced */
        volatile uint32_t episodes_ended;               /* only its changing matters */
    } is;
    char line[64];
} slots[SLOTS] LINE_ALIGNED;
RACES_BY_DESIGN(slots);

static volatile uintptr_t installed_handler;

static union slot *slot_of(const volatile void *lock)
{
    return &slots[hash_bits((uintptr_t)lock, SLOT_BITS)];
}

/* ---- Episodes ---- */

/* Returns whether the caller is the one to announce it. Without room, twice beats never. */
static bool begin_episode(union slot *slot, uintptr_t lock)
{
    for (size_t i = 0; i < EPISODES_PER_SLOT; i++)
        if (arch_load_wide(&slot->is.episodes[i]) == lock)
            return false;
    for (size_t i = 0; i < EPISODES_PER_SLOT; i++) {
        if (arch_cas_wide(&slot->is.episodes[i], 0, lock))
            return true;
        if (arch_load_wide(&slot->is.episodes[i]) == lock)
            return false;
    }
    return true;
}

static void end_episode(union slot *slot, uintptr_t lock)
{
    for (size_t i = 0; i < EPISODES_PER_SLOT; i++) {
        if (arch_load_wide(&slot->is.episodes[i]) == lock) {
            arch_store(&slot->is.episodes_ended, arch_load(&slot->is.episodes_ended) + 1);
            arch_fence(); /* pairs with the fence in announce_once() */
            (void)arch_cas_wide(&slot->is.episodes[i], lock, 0);
        }
    }
}

/* ---- Holders ---- */

void spk_stuck_note_holder(const volatile void *lock, const void *call_site)
{
    union slot *slot = slot_of(lock);
    const uintptr_t occupant = arch_load_wide(&slot->is.note.lock);

    end_episode(slot, (uintptr_t)lock); /* another process may have released it */
    if (occupant == 0 || occupant == (uintptr_t)lock) {
        const int saved_errno = errno;
        const uintptr_t thread = (uintptr_t)spk_os_thread_id();
        arch_store_wide(&slot->is.note.thread, thread);
        arch_store_wide(&slot->is.note.taken_at, (uintptr_t)call_site);
        arch_store_wide(&slot->is.note.seal, thread ^ (uintptr_t)call_site ^ (uintptr_t)lock);
        arch_store_wide(&slot->is.note.lock, (uintptr_t)lock);
        errno = saved_errno;
    }
}

void spk_stuck_forget_holder(const volatile void *lock)
{
    union slot *slot = slot_of(lock);

    if (!(arch_load(&spk_slow_path) & SLOW_HOLDERS))
        return;
    end_episode(slot, (uintptr_t)lock);
    if (arch_load_wide(&slot->is.note.lock) == (uintptr_t)lock)
        arch_store_wide(&slot->is.note.lock, 0);
}

/* Either part is 0 if it is not known. */
struct holder {
    uint64_t thread;
    const void *call_site;
};

static struct holder holder_of(const volatile void *lock, uint64_t known_thread)
{
    const union slot *slot = slot_of(lock);
    const uintptr_t thread = arch_load_wide(&slot->is.note.thread);
    const uintptr_t call_site = arch_load_wide(&slot->is.note.taken_at);
    struct holder holder = {known_thread, NULL};

    if ((!known_thread || thread == known_thread) &&
        arch_load_wide(&slot->is.note.lock) == (uintptr_t)lock &&
        arch_load_wide(&slot->is.note.seal) == (thread ^ call_site ^ (uintptr_t)lock)) {
        holder.thread = thread;
        holder.call_site = (const void *)call_site;
    }
    return holder;
}

/* Reading first leaves unused pages untouched. */
static void clear(volatile uintptr_t *cell)
{
    if (arch_load_wide(cell))
        arch_store_wide(cell, 0);
}

static void forget_everything(void)
{
    for (union slot *slot = slots; slot < slots + SLOTS; slot++) {
        clear(&slot->is.note.lock);
        for (size_t i = 0; i < EPISODES_PER_SLOT; i++)
            clear(&slot->is.episodes[i]);
    }
}

void spk_stuck_track_holders(bool wanted)
{
    /* What was noted before a pause has missed its releases. */
    if (wanted && !(arch_load(&spk_slow_path) & SLOW_HOLDERS))
        forget_everything();
    spk_slow_path_set(SLOW_HOLDERS, wanted);
}

/* The parent's threads would all look dead from here, even one that holds a shared lock. */
void spk_stuck_after_fork(void)
{
    if (arch_load(&spk_slow_path) & SLOW_HOLDERS)
        forget_everything();
}

/* ---- Announcing ---- */

/* Returns false if stderr had no room. A waiter never waits for it: it has a lock to wait for. */
static OUT_OF_LINE bool log_stuck(const spinpark_stuck_t *stuck, const void *taken_at)
{
    char line[1000]; /* no more than a message holds, as this may be a signal's stack */
    struct text text = spk_text_in(line, sizeof line);

    stuck_add_diagnosis(&text, stuck, setting(SETTING_STUCK_ACTION) == STUCK_ABORT);
    if (taken_at) {
        spk_text_add(&text, "; the lock was taken at ");
        spk_add_call_site(&text, taken_at);
    }
    stuck_add_waiter(&text, stuck);
    spk_text_add(&text, " at ");
    spk_add_call_site(&text, stuck->call_site);
    return spk_log_through(spk_os_write_at_once, spk_stderr_for(SETTING_STUCK_AFTER), "%s", line);
}

/* Returns false if it is still to be done. */
static bool announce(const volatile void *lock, struct holder holder, uint64_t waited,
                     const void *call_site)
{
    spinpark_stuck_t stuck = {.size = sizeof stuck,
                              .lock = lock,
                              .call_site = call_site,
                              .waited = waited,
                              .waiter = spk_os_thread_id(),
                              .holder = holder.thread,
                              .holder_state = SPINPARK_HOLDER_UNKNOWN};
    const uintptr_t handler = arch_load_wide(&installed_handler);
    int cancel_state;

    if (stuck.holder)
        stuck.holder_state =
            spk_os_thread_may_live(stuck.holder) ? SPINPARK_HOLDER_ALIVE : SPINPARK_HOLDER_DEAD;
    if (handler) {
        arch_fence(); /* pairs with the fence in spinpark_on_stuck() */
        (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        ((spinpark_stuck_handler_t)handler)(&stuck);
        (void)pthread_setcancelstate(cancel_state, &cancel_state);
    }

    const bool aborts = setting(SETTING_STUCK_ACTION) == STUCK_ABORT;
    const bool announced = (handler && !aborts) || log_stuck(&stuck, holder.call_site);
    if (aborts)
        abort();
    return announced;
}

static void announce_once(const struct stuck_watch *watch, uint64_t holder, uint64_t now)
{
    const volatile void *lock = (const volatile void *)watch->sign.lock;
    union slot *slot = slot_of(lock);

    if (!begin_episode(slot, (uintptr_t)lock))
        return;
    arch_fence(); /* pairs with the fence in end_episode() */
    if (arch_load(&slot->is.episodes_ended) != watch->episodes_ended ||
        !announce(lock, holder_of(lock, holder), now - watch->sign.began,
                  (const void *)watch->sign.call_site))
        end_episode(slot, (uintptr_t)lock);
}

/* ---- Waits ---- */

static enum sign_kind sign_kind_of(enum lock_kind kind)
{
    switch (kind) {
    case KIND_SPINPARK:
        return SIGN_LOCK;
    case KIND_SPINPARK_RWLOCK:
        return SIGN_RWLOCK;
    case KIND_REPLACED_SPINLOCK:
    case KIND_LIBC_SPINLOCK:
        return SIGN_PTHREAD_SPINLOCK;
    case KIND_REPLACED_MUTEX:
    case KIND_LIBC_MUTEX:
        return SIGN_PTHREAD_MUTEX;
    default:
        return SIGN_PTHREAD_RWLOCK;
    }
}

void spk_stuck_begin(struct stuck_watch *watch, const volatile void *lock, enum lock_kind kind,
                     const void *call_site, uint64_t began, bool has_deadline)
{
    volatile struct wait_sign *sign = &watch->sign;
    const union slot *slot = slot_of(lock);

    if (sign->seal)
        return;
    if (arch_load(&spk_slow_path) & SLOW_HOLDERS) {
        sign->holder_note = (uintptr_t)&slot->is.note;
        watch->episodes_ended = arch_load(&slot->is.episodes_ended);
    }
    watch->checked_at = watch->due = began;
    sign->lock = (uintptr_t)lock;
    sign->call_site = (uintptr_t)call_site;
    sign->began = began;
    sign->kind = sign_kind_of(kind);
    sign->has_deadline = has_deadline;
    sign->seal = SIGN_SEAL ^ (uintptr_t)sign;
}

uint64_t spk_stuck_check(struct stuck_watch *watch, uint64_t holder, uint64_t now)
{
    const uint64_t patience = setting(SETTING_STUCK_AFTER);

    /* No clock stands still while the process is stopped, but the waiter then oversleeps. */
    watch->counted += max_u64(min_u64(now, watch->due), watch->checked_at) - watch->checked_at;
    watch->checked_at = now;
    if (patience == NEVER)
        return watch->due = NEVER;

    /* Those who sat through an episode count from its end. */
    const uint32_t ended = arch_load(&slot_of((const void *)watch->sign.lock)->is.episodes_ended);
    if (ended != watch->episodes_ended)
        watch->counted = 0;
    watch->episodes_ended = ended;

    if (watch->counted >= patience) {
        announce_once(watch, holder, now);
        watch->counted = 0;
        watch->checked_at = spk_os_now();
    }

    return watch->due =
               watch->checked_at + min_u64(stuck_slice(patience), patience - watch->counted);
}

EXPORTED spinpark_stuck_handler_t spinpark_on_stuck(spinpark_stuck_handler_t handler)
{
    uintptr_t previous;

    arch_fence(); /* publishes what the handler will read; pairs with the fence in announce() */
    do {
        previous = arch_load_wide(&installed_handler);
    } while (!arch_cas_wide(&installed_handler, previous, (uintptr_t)handler));
    return (spinpark_stuck_handler_t)previous;
}
