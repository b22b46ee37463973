#include "recorder.h"

#include "blame.h"
#include "origins.h"
#include "os/os.h"
#include "profile/format/launches.h"
#include "profile/format/shared.h"
#include "samples.h"
#include "stacks.h"
#include "store.h"

static bool has_started;
static uint32_t forks;

bool spk_recorder_start(void)
{
    if (!spk_store_start() || !spk_locks_start() || !spk_sites_start())
        return false;
    spk_modules_start();
    if (spk_is_read_outside) {
        if (!spk_stacks_start() || !spk_samples_start())
            return false;
        spk_blame_start();
        spk_launch_joined(spk_recording);
    }
    PUBLISH(has_started, true); /* pairs with each hook's test */
    return true;
}

void spk_recorder_after_fork(void)
{
    forks++;
    spk_store_after_fork();
    spk_locks_after_fork();
    spk_sites_after_fork();
    spk_samples_after_fork();
    spk_blame_after_fork();
}

/* Only `spinpark record` can show holders, stacks, origins and launches. */
static bool is_read_outside(void)
{
    return OBSERVE(has_started) && spk_is_read_outside;
}

/* A lock cannot be destroyed while a thread waits for it, so a waiter's site stays its own. */
static bool is_blamed(const struct site *site)
{
    return site->lock && LOAD(site->lock->state) == LOCK_LIVE;
}

void spk_recorder_wait_begins(struct observation *observation, const volatile void *lock,
                              enum lock_kind kind, const void *call_site)
{
    observation->site = NULL;
    if (!OBSERVE(has_started))
        return;
    observation->forks = forks;
    observation->site = spk_site_for((uintptr_t)lock, kind, (uintptr_t)call_site);
    if (spk_is_read_outside) {
        observation->began = spk_os_now();
        if (is_blamed(observation->site))
            spk_blame_wait_begins(observation);
    }
}

void spk_recorder_wait_ends(const struct observation *observation, bool acquired, uint64_t waited,
                            unsigned parks, uint64_t budget)
{
    struct wait wait = {.acquired = acquired, .parks = parks, .length = waited, .budget = budget};

    /* A signal handler may have forked since the wait began. */
    if (!observation->site || observation->forks != forks)
        return;
    if (spk_is_read_outside)
        wait.length = spk_os_now() - observation->began;
    spk_site_count(observation->site, &wait);
    if (spk_is_read_outside && is_blamed(observation->site))
        spk_blame_wait_ends(observation, &wait);
}

static void retire(const volatile void *address)
{
    bool is_counted = false;

    if (is_read_outside())
        spk_origin_forget((uintptr_t)address);
    for (struct lock *lock; (lock = spk_lock_withdraw((uintptr_t)address));) {
        const struct site *site = OBSERVE(lock->sites);
        struct lock *group =
            site ? spk_lock_group_destroyed(lock, call_site_of(site), !is_counted) : NULL;

        is_counted |= group != NULL;
        spk_blame_forget(lock);
        spk_sites_move(lock, group);
        spk_samples_move(lock, group);
        spk_lock_vacate(lock);
    }
}

/* Other processes never learn that a shared lock is gone, and their records must match this one's.
 */
void spk_recorder_lock_gone(const volatile void *address)
{
    if (!is_read_outside() || !spk_origin_is_shared((uintptr_t)address))
        retire(address);
}

bool spk_recorder_lock_made(const volatile void *address, bool is_shared, const void *call_site)
{
    if (!is_read_outside())
        return false;
    if (spk_origin_is_shared((uintptr_t)address)) {
        if (is_shared)
            return true;
        retire(address);
    }
    spk_origin_note((uintptr_t)address, is_shared, call_site);
    return is_shared;
}

unsigned spk_recorder_launching(const char *program, bool in_new_process)
{
    return is_read_outside() ? spk_launch_begins(spk_recording, program, in_new_process) : 0;
}

void spk_recorder_launched(unsigned ticket, long process)
{
    if (is_read_outside())
        spk_launch_ends(spk_recording, ticket, process);
}
