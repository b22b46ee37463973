/*
 * A spin in front of glibc's conditions (cond_slots.h). Waiters sleep in glibc, so clocks, timeouts
 * and cancellation while asleep are its business. So is any wait that is at all unusual.
 */
#include "conditions.h"

#include "base/own_mutex.h"
#include "cond_crowd.h"
#include "cond_sleepers.h"
#include "cond_slots.h"
#include "glibc/cond.h"
#include "mutexes.h"
#include "os/linux/policy.h"
#include "replacing.h"
#include "sync/table_spinners.h"
#include "wait/budget.h"
#include "wait/slow_path.h"
#include "wait/yield.h"

#include <errno.h>
#include <sys/mman.h>

#define IDLE_AFTER_SPINS 8

static struct cond_table {
    struct cond_slots slots;
    struct sleepers sleepers[1 << BUCKET_BITS];
    bool is_parents; /* in a forked child */
} * cond_table;

static int waiters_word;

static uint32_t glibc_waiters(const pthread_cond_t *cond)
{
    return arch_load((const volatile uint32_t *)cond + waiters_word);
}

static struct sleepers *sleepers_of(const pthread_cond_t *cond)
{
    return &cond_table->sleepers[hash_bits((uintptr_t)cond, BUCKET_BITS)];
}

/* ---- Starting ---- */

/* For a kernel or an emulator that does not wipe it. */
static void empty_table_in_child(void)
{
    if (cond_table->is_parents)
        memset(cond_table, 0, sizeof *cond_table);
    cond_table->is_parents = true;
}

/* The kernel wipes the table for any kind of fork, and before any handler can use a condition. */
const char *spk_conditions_start(void)
{
    waiters_word = glibc_cond_find_waiters();
    if (waiters_word < 0)
        return "this libc's condition is not one that spinpark knows";
    cond_table =
        mmap(NULL, sizeof *cond_table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (cond_table == MAP_FAILED)
        return "there is no memory for their table";
    (void)madvise(cond_table, sizeof *cond_table, MADV_WIPEONFORK);
    cond_table->is_parents = true;
    (void)pthread_atfork(NULL, NULL, empty_table_in_child);
    return NULL;
}

void spk_conditions_await_spinners(void)
{
    if (!conditions_are_ours())
        return;
    arch_fence(); /* pairs with is_too_late() */
    for (unsigned index = 0; index < 1U << BUCKET_BITS; index++) {
        const struct place place = {&cond_table->slots.buckets[index],
                                    cond_table->slots.gates[index], 0};
        for (unsigned slot = 0; slot < SLOTS; slot++)
            AWAIT_WHILE(slot_is_ahead_of_glibc(place, slot));
        crowd_await_glibc(place);
    }
}

/* ---- Signalling ---- */

static void notify_glibcs(pthread_cond_t *cond, bool wakes_all)
{
    const uint32_t counted = glibc_waiters(cond) / GLIBC_ONE_WAITER;

    if (!counted)
        return;
    sleepers_note_signal(sleepers_of(cond), cond, counted, wakes_all);
    (void)(wakes_all ? NEXT(pthread_cond_broadcast)(cond) : NEXT(pthread_cond_signal)(cond));
}

static OUT_OF_LINE int notify_waiters(pthread_cond_t *cond, bool wakes_all)
{
    const int saved_errno = errno;
    const struct place place = place_of(&cond_table->slots, cond);
    const uint32_t spinners = slots_notify(place, wakes_all ? CLAIMED : SIGNALLED);

    if (wakes_all || !spinners) {
        crowd_await_glibc(place);
        notify_glibcs(cond, wakes_all);
    }
    if (wakes_all)
        slots_release(place, spinners);
    errno = saved_errno;
    return 0;
}

static ALWAYS_INLINE int notify(pthread_cond_t *cond, bool wakes_all)
{
    const struct bucket *bucket = place_of(&cond_table->slots, cond).bucket;

    if (LIKELY(!(arch_load(&bucket->dealt) | arch_load(&bucket->crowd)) &&
               glibc_waiters(cond) < GLIBC_ONE_WAITER))
        return 0;
    return notify_waiters(cond, wakes_all);
}

int spk_cond_notify(pthread_cond_t *cond, bool wakes_all)
{
    return notify(cond, wakes_all);
}

int spk_cond_destroy(pthread_cond_t *cond)
{
    const int saved_errno = errno;

    slots_await_leaving(place_of(&cond_table->slots, cond));
    crowd_await_glibc(place_of(&cond_table->slots, cond));
    spk_history_forget(cond);
    errno = saved_errno;
    return NEXT(pthread_cond_destroy)(cond);
}

/* ---- Waiting ---- */

struct cond_waiter {
    pthread_cond_t *cond;
    pthread_mutex_t *mutex;
    const void *call_site;
    struct place place;
    unsigned slot; /* SLOTS if it has none */
};

#define WAIT_WITHIN(FROM, cond, mutex, limit)                                                      \
    ((limit).time ? FROM(pthread_cond_clockwait)(cond, mutex, (limit).clock, (limit).time)         \
                  : FROM(pthread_cond_wait)(cond, mutex))

static void note_sleep(const pthread_cond_t *cond)
{
    sleepers_note_newcomer(sleepers_of(cond), cond);
    spk_count(COUNT_PARKS);
}

static void spin(const struct cond_waiter *self, struct waiter *waiter)
{
    volatile uint32_t *spinners = &spinners_entry_of(self->cond)->spinners;

    spk_wait_saw(&waiter->wait, SAW_NO_SIGNAL);
    while (slot_is(self->place, self->slot, SPINNING) && !wait_is_late(&waiter->wait) &&
           table_spin(waiter, spinners))
        continue;
    if (!slot_is(self->place, self->slot, SPINNING))
        spk_wait_saw(&waiter->wait, SAW_FREE);
    table_leave(waiter, spinners);
}

/*
 * An idle pool's waits outlast the longest spin many times over. Each such wait counts as a second
 * failure, and the next one does not try the full budget.
 */
static void learn_from_sleep(const pthread_cond_t *cond, const struct wait *wait)
{
    if (wait_elapsed(wait) / IDLE_AFTER_SPINS <= setting(SETTING_SPIN_MAX))
        return;
    spk_history_learn(cond, false);
    if (history_probes(spk_history_of(cond)))
        spk_history_learn(cond, false);
}

/* Like glibc, a waiter stays among the mutex's users, so that destroying that fails. */
static void leave_mutex(const struct cond_waiter *self)
{
    glibc_mutex_add_users(self->mutex, 1);
    (void)spk_mutex_unlock(self->mutex);
}

/* A robust mutex may have news, which then takes the place of the wait's `result`. */
static int return_to_mutex(const struct cond_waiter *self, int result)
{
    if (self->slot < SLOTS)
        slot_give_up(self->place, self->slot);
    else
        crowd_leave(self->place);

    const int news = spk_mutex_retake(self->mutex, self->call_site);
    if (news == 0 || news == EOWNERDEAD)
        glibc_mutex_add_users(self->mutex, -1);
    return news ? news : result;
}

/* A cancelled waiter must not use up a signal. Its slot keeps the condition from being destroyed.
 */
static void pass_signal_on(void *waiter)
{
    const struct cond_waiter *self = waiter;

    if (self->slot < SLOTS && !slot_stop_spinning(self->place, self->slot))
        (void)spk_cond_notify(self->cond, false);
    light_fence(); /* pairs with slots_await_leaving() */
    (void)return_to_mutex(self, 0);
}

static int await_signal(const struct cond_waiter *self, struct limit limit)
{
    struct waiter waiter = {.lock = self->cond};
    pthread_mutex_t *gate = crowd_gate(self->place);

    spk_wait_begin(&waiter.wait, self->cond, spin_deadline(limit));
    if (self->slot < SLOTS) {
        spin(self, &waiter);
        gate = slot_stop_spinning(self->place, self->slot);
    }
    if (!gate) {
        pthread_testcancel();
        spk_count(COUNT_SPIN_WINS);
        return 0;
    }
    note_sleep(self->cond);
    const int result = WAIT_WITHIN(GLIBC, self->cond, gate, limit);
    spk_wait_note_sleep(&waiter.wait);
    learn_from_sleep(self->cond, &waiter.wait);
    spk_count(result ? COUNT_TIMEOUTS : COUNT_PARKED_WINS);
    return result;
}

static OUT_OF_LINE int wait_at_gate(struct cond_waiter *self, struct limit limit)
{
    const int saved_errno = errno;
    struct _pthread_cleanup_buffer cleanup;

    leave_mutex(self);
    glibc_cleanup_push(&cleanup, pass_signal_on, self);
    int result = await_signal(self, limit);
    glibc_cleanup_pop(&cleanup, false);
    result = return_to_mutex(self, result);
    errno = saved_errno;
    return result;
}

/* Whether one unlock frees the mutex, and cannot fail. */
static bool is_simply_held(const pthread_mutex_t *mutex)
{
    return !glibc_mutex_is_special(mutex) && glibc_mutex_holder(mutex) == spk_os_thread_id() &&
           !glibc_mutex_is_nested(mutex);
}

/* Whether a second libc has come since the waiter looked. */
static bool is_too_late(void)
{
    light_fence(); /* after an atomic, a full one; pairs with spk_conditions_await_spinners() */
    return UNLIKELY(has_second_libc());
}

/* On one CPU, a signaller can run only if the waiter yields. */
static bool could_see_signal(struct limit limit)
{
    return !arch_load(&spk_has_one_cpu) || !setting(SETTING_ADAPT) ||
           spk_may_yield(spin_deadline(limit));
}

/* A waiter that must queue behind sleepers gains nothing by a slot. And slots know no priorities.
 */
static bool take_slot(struct cond_waiter *self, uint32_t waiters, struct limit limit)
{
    if ((waiters < GLIBC_ONE_WAITER ||
         sleepers_are_all_waking(sleepers_of(self->cond), self->cond)) &&
        could_see_signal(limit) && !spk_os_is_real_time())
        self->slot = slot_take(self->place);
    if (self->slot < SLOTS && is_too_late() && slot_stop_spinning(self->place, self->slot)) {
        slot_give_up(self->place, self->slot);
        self->slot = SLOTS;
    }
    return self->slot < SLOTS;
}

/* Among real-time threads, a waiter that is preempted at the gate would hold up higher priorities.
 */
static bool join_crowd(const struct cond_waiter *self)
{
    if ((!observer() && !(arch_load(&spk_slow_path) & SLOW_HOLDERS)) || spk_os_is_real_time() ||
        !crowd_join(self->place))
        return false;
    if (!is_too_late())
        return true;
    crowd_leave(self->place);
    return false;
}

int spk_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, struct limit limit,
                  const void *call_site)
{
    const uint32_t waiters = glibc_waiters(cond);
    struct cond_waiter self = {cond, mutex, call_site, place_of(&cond_table->slots, cond), SLOTS};

    if (limit.clock == OWN_CLOCK)
        limit.clock = waiters & GLIBC_COND_MONOTONIC ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    if (glibc_mutex_kind(mutex) == OWN_MUTEX_KIND) /* the report's, which is not to be counted */
        return WAIT_WITHIN(GLIBC, cond, mutex, limit);
    if (replaces(REPLACE_CONDITION) && !has_second_libc() && !(waiters & GLIBC_COND_SHARED) &&
        is_simply_held(mutex) && (take_slot(&self, waiters, limit) || join_crowd(&self)))
        return wait_at_gate(&self, limit);
    note_sleep(cond);
    return WAIT_WITHIN(NEXT, cond, mutex, limit);
}

/* ---- The exported functions ---- */

GLIBC_COND_WRAPPER(int, pthread_cond_signal, (pthread_cond_t * cond))
{
    return conditions_are_ours() ? notify(cond, false) : NEXT(pthread_cond_signal)(cond);
}

GLIBC_COND_WRAPPER(int, pthread_cond_broadcast, (pthread_cond_t * cond))
{
    return conditions_are_ours() ? notify(cond, true) : NEXT(pthread_cond_broadcast)(cond);
}

GLIBC_COND_WRAPPER(int, pthread_cond_destroy, (pthread_cond_t * cond))
{
    return conditions_are_ours() ? spk_cond_destroy(cond) : NEXT(pthread_cond_destroy)(cond);
}

GLIBC_COND_WRAPPER(int, pthread_cond_wait, (pthread_cond_t * cond, pthread_mutex_t *mutex))
{
    if (!conditions_are_ours())
        return NEXT(pthread_cond_wait)(cond, mutex);
    return spk_cond_wait(cond, mutex, NO_LIMIT, CALL_SITE());
}

GLIBC_COND_WRAPPER(int, pthread_cond_timedwait,
                   (pthread_cond_t * cond, pthread_mutex_t *mutex, const struct timespec *time))
{
    if (!conditions_are_ours() || !is_ordinary(CLOCK_REALTIME, time))
        return NEXT(pthread_cond_timedwait)(cond, mutex, time);
    return spk_cond_wait(cond, mutex, (struct limit){OWN_CLOCK, time}, CALL_SITE());
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
                                    const struct timespec *time)
{
    if (!conditions_are_ours() || !is_ordinary(clock, time))
        return NEXT(pthread_cond_clockwait)(cond, mutex, clock, time);
    return spk_cond_wait(cond, mutex, (struct limit){clock, time}, CALL_SITE());
}
