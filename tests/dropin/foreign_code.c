/* Locks that the preload shares with other processes, and with code that knows nothing of it. */
#include "cases.h"
#include "crowd.h"
#include "full_speed.h"
#include "libc_spin.h"
#include "plugin.h"
#include "program.h"

TEST(private_lock_in_shared_memory_excludes_processes)
{
    finish_crowd(add_members(new_crowd(PTHREAD_PROCESS_PRIVATE), IN_PROCESS, 4));
}

TEST(private_lock_in_shared_memory_wakes_other_processes_and_mappings)
{
    const int file = shared_file(sizeof(pthread_spinlock_t));
    pthread_spinlock_t *lock = map_shared(sizeof *lock, file);

    turn_rescue_off();
    CHECK_EQUAL(pthread_spin_init(lock, PTHREAD_PROCESS_PRIVATE), 0);
    for (enum place place = IN_THREAD; place <= IN_PROCESS; place++) {
        take(lock);
        struct waiter *waiter = park_waiter(map_shared(sizeof *lock, file), place);
        let_sleep_deepen();
        hand_over(lock, waiter);
    }
}

static void check_exclusion_with(struct member stranger, enum place place)
{
    set("SPINPARK_RESCUE_AFTER", "2ms");
    struct crowd *crowd = new_crowd(PTHREAD_PROCESS_SHARED);
    add_member(crowd, place, stranger);
    add_member(crowd, place, stranger);
    finish_crowd(add_members(crowd, IN_THREAD, 3));
}

TEST(process_on_libcs_spinlock_is_excluded)
{
    check_exclusion_with(
        (struct member){.acquire = LIBC(pthread_spin_lock), .release = LIBC(pthread_spin_unlock)},
        IN_PROCESS);
}

TEST(deep_bound_plugin_on_libcs_spinlock_is_excluded)
{
#if defined(RTLD_DEEPBIND) && !SANITIZED
    void *handle = dlopen(fixture("PLUGIN_PTHREAD"), RTLD_NOW | RTLD_DEEPBIND);
    CHECK(handle);
    const struct plugin *plugin = symbol_in(handle, "plugin");
    CHECK(plugin->lock == LIBC(pthread_spin_lock));
    check_exclusion_with((struct member){.acquire = plugin->lock, .release = plugin->unlock},
                         IN_THREAD);
#else
    skip("RTLD_DEEPBIND needs glibc and no sanitizer");
#endif
}

/* Newer glibc's trylock: even when it fails, it overwrites whatever waiters have noted. */
static int exchanging_trylock(pthread_spinlock_t *lock)
{
    static pthread_spinlock_t free_value;
    static pthread_spinlock_t held_value;

    if (free_value == held_value) {
        CHECK_EQUAL(LIBC(pthread_spin_init)(&free_value, PTHREAD_PROCESS_PRIVATE), 0);
        held_value = free_value;
        CHECK_EQUAL(LIBC(pthread_spin_lock)(&held_value), 0);
    }
    return __atomic_exchange_n(lock, held_value, __ATOMIC_ACQUIRE) == free_value ? 0 : EBUSY;
}

static int lock_by_exchanging(pthread_spinlock_t *lock)
{
    while (exchanging_trylock(lock) != 0)
        sched_yield();
    return 0;
}

TEST(process_with_an_exchanging_trylock_is_excluded)
{
    check_exclusion_with(
        (struct member){.acquire = lock_by_exchanging, .release = LIBC(pthread_spin_unlock)},
        IN_PROCESS);
}

/* Lets `free_lock` end a hold, and expects every sleeper to get through. */
static void check_sleepers_recover(int (*free_lock)(pthread_spinlock_t *lock))
{
    pthread_spinlock_t *lock = new_held_lock(PTHREAD_PROCESS_PRIVATE);
    const struct sleepers sleepers = park_sleepers(lock, IN_THREAD);

    CHECK_EQUAL(free_lock(lock), 0);
    finish_sleepers(sleepers);
    check_full_speed(lock);
}

TEST(sleepers_are_rescued_and_counted_when_libc_unlocks)
{
    AWAIT((check_sleepers_recover(LIBC(pthread_spin_unlock)), counters().rescues > 0));
}

static int unlock_after_a_failed_exchange(pthread_spinlock_t *lock)
{
    CHECK_EQUAL(exchanging_trylock(lock), EBUSY);
    return pthread_spin_unlock(lock);
}

TEST(sleepers_recover_when_a_failed_trylock_wipes_their_mark)
{
    check_sleepers_recover(unlock_after_a_failed_exchange);
}

static int unlock_by_init(pthread_spinlock_t *lock)
{
    return pthread_spin_init(lock, PTHREAD_PROCESS_PRIVATE);
}

/* On x86 glibc the two functions are one, so programs get away with it. */
TEST(sleepers_recover_when_init_is_used_to_unlock)
{
    check_sleepers_recover(unlock_by_init);
}

static int unlock_after_libc_has_waited(pthread_spinlock_t *lock)
{
    for (int i = 0; i < 3; i++) {
        struct waiter *waiter = start_waiter_with(LIBC(pthread_spin_lock), lock, IN_PROCESS);
        sleep_ns(MS(2));
        CHECK(!PEEK(waiter->finished));
        kill_process(waiter->process);
    }
    return pthread_spin_unlock(lock);
}

TEST(sleepers_recover_when_libcs_waiters_have_changed_the_word)
{
    if (is_emulated())
        skip("an emulator cannot start a thread in the child of a process with threads");
    check_sleepers_recover(unlock_after_libc_has_waited);
}
