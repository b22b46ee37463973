#include "stuck.h"

#include "base/checkers.h"
#include "base/log.h"
#include "os/os.h"
#include "settings/control.h"
#include "settings/settings.h"
#include "site.h"
#include "spinpark.h"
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
        volatile uintptr_t held_lock;
        volatile uintptr_t holder;
        volatile uintptr_t taken_at;
        volatile uintptr_t seal; /* the three above, XORed: it exposes a mix of two writers */
        volatile uintptr_t episodes[EPISODES_PER_SLOT]; /* locks that were announced */
        volatile uint32_t episode_ended;                /* when one last did, in milliseconds */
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

static uint32_t milliseconds_now(void)
{
    return (uint32_t)(spk_os_now() / MILLISECOND);
}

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
            const int saved_errno = errno;
            arch_store(&slot->is.episode_ended, milliseconds_now());
            arch_fence(); /* pairs with the fence in spk_stuck_check() */
            (void)arch_cas_wide(&slot->is.episodes[i], lock, 0);
            errno = saved_errno;
        }
    }
}

/* ---- Holders ---- */

void spk_stuck_note_holder(const volatile void *lock, const void *call_site)
{
    union slot *slot = slot_of(lock);
    const uintptr_t occupant = arch_load_wide(&slot->is.held_lock);

    end_episode(slot, (uintptr_t)lock); /* another process may have released it */
    if (occupant == 0 || occupant == (uintptr_t)lock) {
        const int saved_errno = errno;
        const uintptr_t thread = (uintptr_t)spk_os_thread_id();
        arch_store_wide(&slot->is.holder, thread);
        arch_store_wide(&slot->is.taken_at, (uintptr_t)call_site);
        arch_store_wide(&slot->is.seal, thread ^ (uintptr_t)call_site ^ (uintptr_t)lock);
        arch_store_wide(&slot->is.held_lock, (uintptr_t)lock);
        errno = saved_errno;
    }
}

void spk_stuck_forget_holder(const volatile void *lock)
{
    union slot *slot = slot_of(lock);

    if (!(arch_load(&spk_slow_path) & SLOW_HOLDERS))
        return;
    end_episode(slot, (uintptr_t)lock);
    if (arch_load_wide(&slot->is.held_lock) == (uintptr_t)lock)
        arch_store_wide(&slot->is.held_lock, 0);
}

/* Either part is 0 if it is not known. */
struct holder {
    uint64_t thread;
    const void *call_site;
};

static struct holder holder_of(const volatile void *lock, uint64_t known_thread)
{
    const union slot *slot = slot_of(lock);
    const uintptr_t thread = arch_load_wide(&slot->is.holder);
    const uintptr_t call_site = arch_load_wide(&slot->is.taken_at);
    struct holder holder = {known_thread, NULL};

    if ((!known_thread || thread == known_thread) &&
        arch_load_wide(&slot->is.held_lock) == (uintptr_t)lock &&
        arch_load_wide(&slot->is.seal) == (thread ^ call_site ^ (uintptr_t)lock)) {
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
        clear(&slot->is.held_lock);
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

static void add_diagnosis(struct text *text, const spinpark_stuck_t *stuck)
{
    const unsigned long long holder = stuck->holder;

    if (stuck->holder_state == SPINPARK_HOLDER_UNKNOWN)
        spk_text_add(text, "the holder is unknown (was it never initialised, is it locked twice, "
                           "or has the holder died?)");
    else if (stuck->holder_state == SPINPARK_HOLDER_DEAD)
        spk_text_add(text, "the holder is thread %llu, which died without unlocking", holder);
    else if (stuck->holder == stuck->waiter)
        spk_text_add(text, "the holder is thread %llu itself (is it locked twice?)", holder);
    else
        spk_text_add(text, "the holder is thread %llu, which is alive (deadlocked or slow?)",
                     holder);
}

/* Returns false if stderr had no room. A waiter never waits for it: it has a lock to wait for. */
static OUT_OF_LINE bool log_stuck(const spinpark_stuck_t *stuck, const void *taken_at)
{
    char line[1000]; /* no more than a message holds, as this may be a signal's stack */
    struct text text = spk_text_in(line, sizeof line);

    spk_text_add(&text, "lock %p is stuck: ", (void *)(uintptr_t)stuck->lock);
    add_diagnosis(&text, stuck);
    if (taken_at) {
        spk_text_add(&text, "; the lock was taken at ");
        spk_add_call_site(&text, taken_at);
    }
    spk_text_add(&text, "; thread %llu has waited ", (unsigned long long)stuck->waiter);
    spk_text_add_time(&text, stuck->waited - stuck->waited % MILLISECOND);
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

uint64_t spk_stuck_check(const volatile void *lock, uint64_t holder, uint64_t waited,
                         const void *call_site)
{
    union slot *slot = slot_of(lock);
    const uint64_t patience = setting(SETTING_STUCK_AFTER);
    const uint32_t ended = arch_load(&slot->is.episode_ended);
    const uint64_t since_ended = (uint32_t)(milliseconds_now() - ended) * MILLISECOND;

    /* Those who sat through the last episode count from its end. */
    if (since_ended < patience)
        return time_after(spk_os_now() - since_ended, patience);

    if (begin_episode(slot, (uintptr_t)lock)) {
        arch_fence(); /* pairs with the fence in end_episode() */
        if (arch_load(&slot->is.episode_ended) != ended ||
            !announce(lock, holder_of(lock, holder), waited, call_site))
            end_episode(slot, (uintptr_t)lock);
    }
    return time_after(spk_os_now(), patience);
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
