#include "watch.h"

#include "base/bits.h"
#include "base/checkers.h"
#include "os/os.h"
#include "settings/settings.h"
#include "slow_path.h"

#ifndef WATCH_PLACES /* the schedule explorer makes do with one */
#define WATCH_PLACES 8
#endif

/* The locks whose holders are to remove the watches counted in each detour cell. */
static volatile uintptr_t watched_locks[DETOUR_CELLS][WATCH_PLACES];
RACES_BY_DESIGN(watched_locks);

static volatile uint32_t plain_release_was_allowed;

bool spk_watch_is_needed(void)
{
    /* Orders the caller's mark before this load and its watch. Pairs with the fence in
     * spk_watch_allow_plain_release(), and with the release after spk_watch_clear(). */
    arch_fence();
    return arch_load(&plain_release_was_allowed) != 0;
}

/* Where `lock` stands among the watched locks with this hash, or NULL. Zero finds a free place. */
static volatile uintptr_t *find_place(uint32_t index, uintptr_t lock)
{
    for (size_t place = 0; place < WATCH_PLACES; place++)
        if (arch_load_wide(&watched_locks[index][place]) == lock)
            return &watched_locks[index][place];
    return NULL;
}

bool spk_watch_post(const volatile void *lock)
{
    if (find_place(detour_index(lock), (uintptr_t)lock))
        return false;
    count_up(detour_cell(lock), DETOUR_WATCHES);
    arch_fence(); /* counted before it can be cleared; pairs with the fence in spk_watch_clear() */
    volatile uintptr_t *place = find_place(detour_index(lock), 0);
    return !place || !arch_cas_wide(place, 0, (uintptr_t)lock);
}

void spk_watch_leave(const volatile void *lock)
{
    count_down(detour_cell(lock), DETOUR_WATCHES);
}

bool spk_watch_secure(void)
{
    /* Pairs with the compiler barrier in lock_release(). */
    if (setting(SETTING_MEMBARRIER) && spk_os_fence_all_threads())
        return true;
    if (!(arch_load(&spk_slow_path) & SLOW_ATOMIC_RELEASE))
        spk_slow_path_set(SLOW_ATOMIC_RELEASE, true);
    return false;
}

bool spk_watch_clear(const volatile void *lock)
{
    volatile uintptr_t *place = find_place(detour_index(lock), (uintptr_t)lock);
    /* The caller's release orders this before the next hold, whose watcher must not find the old
     * entry. Pairs with the fence in spk_watch_is_needed(). */
    if (!place || !arch_cas_wide(place, (uintptr_t)lock, 0))
        return false;
    arch_fence(); /* pairs with the fence in spk_watch_post() */
    count_down(detour_cell(lock), DETOUR_WATCHES);
    return true;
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
    spk_slow_path_set(SLOW_ATOMIC_RELEASE, !allowed);
}

void spk_watch_after_fork(void)
{
    for (size_t i = 0; i < DETOUR_CELLS; i++) {
        /* Reading first spares the child a copy of pages in which nothing changes. */
        const uint32_t detours = arch_load(&spk_detours[i]);
        if (detours & ~DETOUR_NONE) {
            arch_store(&spk_detours[i], detours & DETOUR_NONE);
            for (size_t place = 0; place < WATCH_PLACES; place++)
                arch_store_wide(&watched_locks[i][place], 0);
        }
    }
}
