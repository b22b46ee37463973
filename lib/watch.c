#include "watch.h"

#include "care.h"
#include "os/os.h"
#include "settings/settings.h"

struct watch_slot spk_watches[WATCH_SLOTS] LINE_ALIGNED;

static volatile uint32_t plain_release_was_allowed;

static void add_guests(const volatile void *lock, int change)
{
    volatile uintptr_t *guests = &spk_watches[watch_index(lock)].guests;
    uintptr_t count;
    do {
        count = arch_load_wide(guests);
        /* A signal handler that forks leaves the child a guest whose count was reset. */
        if (change < 0 && count == 0)
            return;
    } while (!arch_cas_wide(guests, count, count + (uintptr_t)change));
}

bool spk_watch_is_needed(void)
{
    /* Orders the caller's mark before this load and its watch. Pairs with the fence in
     * spk_watch_allow_plain_release(), and with the release after spk_watch_clear(). */
    arch_fence();
    return arch_load(&plain_release_was_allowed) != 0;
}

bool spk_watch_post(const volatile void *lock)
{
    volatile uintptr_t *watched = &spk_watches[watch_index(lock)].lock;
    if (arch_load_wide(watched) == (uintptr_t)lock || arch_cas_wide(watched, 0, (uintptr_t)lock))
        return false;
    add_guests(lock, 1);
    return true;
}

void spk_watch_leave(const volatile void *lock)
{
    add_guests(lock, -1);
}

bool spk_watch_secure(void)
{
    /* Pairs with the compiler barrier in lock_release(). */
    if (setting(SETTING_MEMBARRIER) && spk_os_fence_all_threads())
        return true;
    spk_care_set(CARE_ATOMIC_RELEASE, true);
    return false;
}

bool spk_watch_clear(const volatile void *lock)
{
    volatile uintptr_t *watched = &spk_watches[watch_index(lock)].lock;
    /* The caller's release orders this before the next hold, whose watcher must not find the old
     * entry. Pairs with the fence in spk_watch_is_needed(). */
    return arch_load_wide(watched) == (uintptr_t)lock && arch_cas_wide(watched, (uintptr_t)lock, 0);
}

void spk_watch_allow_plain_release(bool allowed)
{
    allowed = allowed && spk_os_prepare_fence();
    if (allowed) {
        arch_store(&plain_release_was_allowed, 1);
        /* Whoever chose not to watch has its mark seen by every plain release to come. Pairs with
         * the fence in spk_watch_is_needed(). */
        allowed = spk_os_fence_all_threads();
    }
    spk_care_set(CARE_ATOMIC_RELEASE, !allowed);
}

void spk_watch_after_fork(void)
{
    for (size_t i = 0; i < WATCH_SLOTS; i++) {
        /* Reading first spares the child a copy of pages that hold nothing. */
        if (arch_load_wide(&spk_watches[i].lock) | arch_load_wide(&spk_watches[i].guests)) {
            arch_store_wide(&spk_watches[i].lock, 0);
            arch_store_wide(&spk_watches[i].guests, 0);
        }
    }
}
