#include "recorder.h"

#include "blame.h"
#include "mappings.h"
#include "origins.h"
#include "os/linux/confine.h"
#include "os/os.h"
#include "profile/format/launches.h"
#include "samples.h"
#include "sites.h"
#include "stacks.h"
#include "store.h"
#include "waits.h"
#include "watching.h"

static bool has_started;

bool spk_recorder_start(void)
{
    if (!spk_store_start() || !spk_locks_start())
        return false;
    spk_modules_start();
    if (spk_seeks_holders) {
        spk_debts_start();
        spk_launch_joined(spk_recording);
    }
    PUBLISH(has_started, true); /* pairs with each hook's test */
    return true;
}

void spk_recorder_after_fork(void)
{
    spk_unusual_calls_after_fork();
    spk_store_after_fork();
    spk_locks_after_fork();
    spk_debts_after_fork();
    spk_blame_after_fork();
}

/* Only `spinpark record` can show holders, stacks, origins and launches. */
static bool seeks_holders(void)
{
    return OBSERVE(has_started) && spk_seeks_holders;
}

/* ---- Waits ---- */

static void begin_unlisted(struct observation *observation, const volatile void *address,
                           enum lock_kind kind, const void *call_site)
{
    observation->site = NULL;
    if (!OBSERVE(has_started))
        return;

    struct lock *lock = spk_lock_awaited((uintptr_t)address, kind, call_site);
    *observation = (struct observation){call_site, spk_os_now(), lock ? LOAD(lock->ticket) : 0};
    if (lock)
        spk_blame_wait_begins(lock, observation->began);
}

static void list_wait(const struct observation *observation)
{
    const struct lock *lock = observation->site ? spk_lock_with_ticket(observation->ticket) : NULL;

    if (lock)
        spk_wait_enter(observation, lock);
}

void spk_recorder_wait_begins(struct observation *observation, const volatile void *address,
                              enum lock_kind kind, const void *call_site)
{
    begin_unlisted(observation, address, kind, call_site);
    list_wait(observation);
}

static void count(struct lock *lock, const void *call_site, const struct wait *wait)
{
    const bool is_first = spk_site_count(lock, call_site, wait);

    if (!LOAD(lock->has_ended_waits))
        STORE(lock->has_ended_waits, true);
    if (spk_seeks_holders)
        spk_blame_waiter(lock, call_site, wait->length, is_first);
}

/* A semaphore is a lock if it is posted by a thread that took it. Only such posts are charged. */
static bool was_for_a_signal(struct lock *lock, uint64_t began, bool acquired)
{
    const uint64_t released_at = LOAD(account_of(&lock->debt)->charged_at);

    if (LOAD(lock->kind) != KIND_SEMAPHORE)
        return false;
    return acquired && !is_busy(&lock->debt) ? released_at < began : released_at == 0;
}

static void end_unlisted(const struct observation *observation, bool acquired, uint64_t waited,
                         unsigned parks, uint64_t budget)
{
    if (!observation->site)
        return;

    const uint64_t began = observation->began;
    const uint64_t length = spk_seeks_holders ? spk_os_now() - began : waited;
    const struct wait wait = {acquired, parks, length, budget};
    struct lock *lock = spk_lock_with_ticket(observation->ticket);

    if (!lock) {
        spk_figures_count(&spk_recording->head.dropped_waits, &wait);
    } else if (was_for_a_signal(lock, began, acquired)) {
        spk_debt_wait_ends(&lock->debt, began);
        spk_debt_settle(&lock->debt, lock->address, KIND_SEMAPHORE);
        STORE(lock->debt.waits, 0);
        STORE(lock->has_ended_waits, true);
    } else {
        spk_debt_wait_ends(&lock->debt, began + length);
        if (acquired && spk_seeks_holders)
            spk_blame_hand_over(lock, began, began + length);
        count(lock, observation->site, &wait);
    }
}

void spk_recorder_wait_ends(const struct observation *observation, bool acquired, uint64_t waited,
                            unsigned parks, uint64_t budget)
{
    if (observation->site)
        spk_wait_leave(observation);
    end_unlisted(observation, acquired, waited, parks, budget);
}

void spk_recorder_releasing(const volatile void *lock, const void *call_site, struct taker taker)
{
    spk_blame_releasing(lock, call_site, taker, 0);
}

/* ---- Lives of locks ---- */

/* Other processes never learn that a shared lock is gone, and their records must match this one's.
 */
void spk_recorder_lock_gone(const volatile void *lock)
{
    const uintptr_t address = (uintptr_t)lock;

    if (seeks_holders())
        spk_origin_forget(address);
    if (!spk_shared_id(address))
        spk_lock_retire(address);
}

bool spk_recorder_lock_made(const volatile void *lock, bool is_shared, const void *call_site)
{
    if (!seeks_holders())
        return false;
    spk_origin_note((uintptr_t)lock, call_site);
    return is_shared;
}

/* Threads that begin to wait together may all say this, so an entry that is in use stays. */
static void lock_is_new(const volatile void *address)
{
    if (!seeks_holders())
        return;

    struct lock *lock = spk_lock_find((uintptr_t)address);
    spk_origin_forget((uintptr_t)address);
    if (lock && LOAD(lock->has_ended_waits) && spk_debt_waiters(&lock->debt) == 0)
        spk_lock_retire((uintptr_t)address);
}

/* ---- For the wrappers alone ---- */

static void describe_wait(const struct observation *observation, struct wait_traits traits)
{
    struct wait_record *record = observation->site ? spk_wait_find(observation) : NULL;

    if (!record)
        return;
    STORE(record->has_deadline, traits.has_deadline);
    STORE(record->holder_note, (uintptr_t)traits.holder);
    if (traits.is_for_lock)
        STORE(record->may_be_for_signal, false);
}

static void sleep_begins(const volatile void *mutex, const void *call_site, const uint64_t *began)
{
    if (seeks_holders())
        spk_sleep_enter((uintptr_t)mutex, call_site, began);
}

static void sleep_ends(void)
{
    if (seeks_holders())
        spk_sleep_leave();
}

static uint32_t stack_of_holder(const void *call_site, struct taker taker, uint64_t held)
{
    return seeks_holders() ? spk_stack_capture(call_site, taker, MOST_FRAMES, held) : 0;
}

static struct lock *mutex_at(const volatile void *address, const void *call_site)
{
    return seeks_holders() ? spk_lock_awaited((uintptr_t)address, KIND_LIBC_MUTEX, call_site)
                           : NULL;
}

static void was_held(const volatile void *address, const void *call_site, uint32_t stack,
                     uint64_t held)
{
    struct lock *lock = mutex_at(address, call_site);
    if (lock)
        spk_sample_hold(spk_sample_add(lock, ROLE_HOLDER, stack, held), held, 0, held);
}

static void has_waited(const volatile void *address, const void *call_site, uint64_t waited)
{
    struct lock *lock = mutex_at(address, call_site);
    if (lock)
        count(lock, call_site, &(struct wait){.acquired = true, .length = waited});
}

/* Waits that are under way still read the clock, from the kernel. */
static void stop(void)
{
    spk_os_avoid_vdso();
    STORE(has_started, false);
}

EXPORTED const struct watch_interface spinpark_watch_interface = {
    .now = spk_os_now,
    .process = &spk_process,
    .confine = spk_os_confine,
    .forbid_timed_sleeps = spk_os_forbid_timed_sleeps,
    .stop = stop,
    .unusual_call_begin = spk_unusual_call_begin,
    .unusual_call_end = spk_unusual_call_end,
    .sleep_begins = sleep_begins,
    .sleep_ends = sleep_ends,
    .begin_unlisted = begin_unlisted,
    .list_wait = list_wait,
    .end_unlisted = end_unlisted,
    .describe_wait = describe_wait,
    .releasing_late = spk_blame_releasing,
    .lock_is_new = lock_is_new,
    .stack_of_holder = stack_of_holder,
    .was_held = was_held,
    .has_waited = has_waited,
    .mapped = spk_mapping_note,
    .shared_id = spk_shared_id,
};

/* ---- Programs ---- */

static bool notes_launches(void)
{
    return seeks_holders() && !spk_os_is_confined();
}

unsigned spk_recorder_launching(const char *program, bool in_new_process)
{
    return notes_launches() ? spk_launch_begins(spk_recording, program, in_new_process) : 0;
}

void spk_recorder_launched(unsigned ticket, long process)
{
    if (notes_launches())
        spk_launch_ends(spk_recording, ticket, process);
}
